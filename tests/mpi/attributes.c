/* Info objects and keyvals. */
#include "show.h"

static int add_one(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *flag) {
  *(char **)copy = (char *)value + 1;
  *flag = 1;
  return MPI_SUCCESS;
}

static int deleted(MPI_Comm comm, int keyval, void *value, void *state) {
  SHOW("deleted %s of %s", (char *)value, (char *)state);
  return MPI_SUCCESS;
}

int main(void) {
  start();
  MPI_Info info, copy;
  char text[MPI_MAX_INFO_KEY + 1];
  int flag, count;
  MPI_Info_create(&info);
  MPI_Info_set(info, "colour", "red");
  MPI_Info_set(info, "shape", "round");
  MPI_Info_set(info, "colour", "green");
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(info, "shape");
  MPI_Info_get(info, "shape", 9, text, &flag);
  MPI_Info_get_nkeys(copy, &count);
  SHOW("deleted key %d, keys %d", flag, count);
  MPI_Info_free(&info);
  MPI_Info_get_nthkey(copy, 1, text);
  SHOW("second key %s", text);
  MPI_Info_get_valuelen(copy, "colour", &count, &flag);
  MPI_Info_get(copy, "colour", 9, text, &flag);
  SHOW("colour %s %d", text, count);

  int copied, dropped, of_types;
  char *value;
  MPI_Comm twin;
  MPI_Comm_create_keyval(add_one, deleted, &copied, "copied");
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, deleted, &dropped, "dropped");
  MPI_Comm_set_attr(WORLD, copied, "old");
  MPI_Comm_set_attr(WORLD, copied, "value");
  MPI_Comm_set_attr(WORLD, dropped, "other");
  MPI_Comm_dup(WORLD, &twin);
  MPI_Comm_get_attr(twin, dropped, &value, &flag);
  MPI_Comm_get_attr(twin, copied, &value, &count);
  SHOW("twin has %d %d %s", flag, count, value);
  MPI_Comm_delete_attr(WORLD, copied);
  MPI_Comm_delete_attr(WORLD, dropped);
  MPI_Comm_free_keyval(&copied);
  MPI_Comm_free(&twin);

  MPI_Datatype type;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &of_types, NULL);
  MPI_Type_set_attr(MPI_INT, of_types, "whole");
  MPI_Type_dup(MPI_INT, &type);
  MPI_Type_get_attr(type, of_types, &value, &flag);
  SHOW("type has %d %s", flag, value);
  MPI_Comm_set_attr(MPI_COMM_SELF, dropped, "the last");
  return MPI_Finalize();
}
