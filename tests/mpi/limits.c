/* What holds on the mesh alone: thousands of types, huge ones, the clock, and SHMEM beside MPI. */
#include <assert.h>
#include <ctimer.h>
#include <shmem.h>
#include <unistd.h>

#include "show.h"

enum { TYPES = 2000 };

static int data[40], symmetric;

/* The cycles that making and freeing a vector type takes. */
static unsigned cost(int count) {
  MPI_Datatype type;
  ctimer_start();
  unsigned began = ctimer();
  MPI_Type_vector(count, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Type_free(&type);
  return began - ctimer();
}

static void many_types(void) {
  assert(cost(1 << 27) <= cost(2) * 11 / 10);
  MPI_Datatype *types = malloc(TYPES * sizeof *types), huge;
  for (int index = 0; index < TYPES; index++) MPI_Type_vector(20, 1, 2, MPI_INT, &types[index]);
  /* The last lies in DRAM, where the sender reads it. */
  MPI_Type_commit(&types[TYPES - 1]);
  MPI_Recv(data, 1, types[TYPES - 1], 1, 0, WORLD, MPI_STATUS_IGNORE);
  assert(data[38] == 119 && data[37] == 0);
  for (int index = 0; index < TYPES; index++) MPI_Type_free(&types[index]);

  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  assert(MPI_Type_vector(1 << 16, 1, 1 << 16, MPI_INT, &huge) == MPI_SUCCESS);
  assert(MPI_Type_commit(&huge) == MPI_SUCCESS);
  assert(MPI_Send(data, 1, huge, 1, 0, WORLD) == MPI_ERR_TYPE);
  assert(MPI_Type_free(&huge) == MPI_SUCCESS);
}

/* No type for no items, and names for predefined types. */
static void corners(void) {
  char name[MPI_MAX_OBJECT_NAME];
  int length;
  MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, next, 1, NULL, 0, MPI_DATATYPE_NULL, before, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Type_set_name(MPI_INT, "first");
  MPI_Type_set_name(MPI_2INT, "pair");
  MPI_Type_set_name(MPI_INT, "whole");
  MPI_Type_get_name(MPI_INT, name, &length);
  assert(!strcmp(name, "whole") && length == 5);
  MPI_Type_get_name(MPI_FLOAT, name, &length);
  assert(!strcmp(name, "MPI_FLOAT"));
}

int main(void) {
  start();
  corners();
  shmem_init();
  if (rank == 0) many_types();
  if (rank == 1) fill(data, 20, 100), MPI_Send(data, 20, MPI_INT, 0, 0, WORLD);
  shmem_int_p(&symmetric, rank, next);
  shmem_quiet();
  MPI_Barrier(WORLD);
  assert(symmetric == before);

  ctimer_start();
  unsigned ticks = ctimer();
  double began = MPI_Wtime();
  assert(ticks - ctimer() < 10000);
  sleep(16);
  double seconds = MPI_Wtime() - began;
  assert(seconds >= 16 && seconds < 16.001);
  shmem_finalize();
  return MPI_Finalize();
}
