/* Shared and dynamic windows, and the accesses that a window refuses. With one argument an
 * access outside an epoch is fatal, and with two, one outside the window. */
#include "show.h"

static void shared(MPI_Info hints) {
  int *own, *other, unit;
  MPI_Aint bytes;
  MPI_Win window;
  MPI_Win_allocate_shared((rank + 1) * sizeof(int), sizeof(int), hints, WORLD, &own, &window);
  MPI_Win_shared_query(window, next, &bytes, &unit, &other);
  if (hints == MPI_INFO_NULL) SHOW("next part follows %d", next == 0 || other == own + rank + 1);
  MPI_Win_fence(0, window);
  fill(other, next + 1, 100 * rank);
  MPI_Win_fence(0, window);
  show("stored", own, rank + 1);
  MPI_Get(&unit, 1, MPI_INT, before, before, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  SHOW("got %d", unit);
  MPI_Win_free(&window);
}

static int refused(int code, int class) {
  MPI_Error_class(code, &code);
  return code == class;
}

int main(int count, char **arguments) {
  static int first[4], second[4];
  start();
  MPI_Info hints;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "alloc_shared_noncontig", "true");
  shared(MPI_INFO_NULL);
  shared(hints);

  MPI_Win window;
  MPI_Aint own, there;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  MPI_Win_attach(window, first, sizeof first);
  MPI_Win_attach(window, second, sizeof second);
  MPI_Get_address(first, &own);
  MPI_Sendrecv(&own, 1, MPI_AINT, before, 0, &there, 1, MPI_AINT, next, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
  MPI_Put(&rank, 1, MPI_INT, next, there + 2 * sizeof(int), 1, MPI_INT, window);
  MPI_Win_unlock(next, window);
  MPI_Barrier(WORLD);
  MPI_Win_detach(window, first);
  MPI_Win_detach(window, second);
  show("attached", first, 4);
  MPI_Win_free(&window);

  MPI_Win_create(first, sizeof first, sizeof(int), MPI_INFO_NULL, WORLD, &window);
  if (count == 1) MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  if (count < 3) SHOW("no epoch %d", refused(MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window), MPI_ERR_RMA_SYNC));
  MPI_Win_fence(0, window);
  if (count == 3) MPI_Put(second, 2, MPI_INT, next, 3, 2, MPI_INT, window);
  SHOW("no rank %d", refused(MPI_Put(second, 1, MPI_INT, size, 0, 1, MPI_INT, window), MPI_ERR_RANK));
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
