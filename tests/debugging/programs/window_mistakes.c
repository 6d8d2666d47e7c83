#include <mpi.h>

#include "cases.h"

int shown[4], out[8], in[8];

int main(int argc, char **argv) {
  MPI_Win window;
  MPI_Request request;
  choose(argc, argv);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
// case window_too_large: 104; beyond the end of `shown`; overruns it by 4 bytes
  int bytes = sizeof shown;
  CASE(window_too_large) bytes += mended ? 0 : 4;
  MPI_Win_create(shown, bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window); // here

// case no_epoch: 101; MPI_ERR_RMA_SYNC
  CASE(no_epoch) {
    if (mended) MPI_Win_fence(0, window);
    if (me == 0) MPI_Put(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window); // here
    MPI_Win_fence(0, window);
  }
// case past_the_window: 101; MPI_ERR_RMA_RANGE
  CASE(past_the_window) {
    MPI_Win_fence(0, window);
    if (me == 0) MPI_Put(out, 2, MPI_INT, 1, 3 - mended, 2, MPI_INT, window); // here
    MPI_Win_fence(0, window);
  }
// case short_origin: 104; beyond the end of `in`
  CASE(short_origin) {
    MPI_Win_fence(0, window);
    if (me == 0) MPI_Get(in + 6 - mended, 3, MPI_INT, 1, 0, 3, MPI_INT, window); // here
    MPI_Win_fence(0, window);
  }
// case get_used_early: 104; use of `in` on PE 0 during a non-blocking call; flush
  CASE(get_used_early) if (me == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    MPI_Get(in, 1, MPI_INT, 1, 0, 1, MPI_INT, window); // here
    if (mended) MPI_Win_flush(1, window);
    sink = in[0]; // here
    MPI_Win_unlock(1, window);
  }
// case request_not_awaited: 104; use of `out` on PE 0 during a non-blocking call
  CASE(request_not_awaited) if (me == 0) {
    MPI_Win_lock_all(0, window);
    MPI_Rput(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window, &request); // here
    if (mended) MPI_Wait(&request, MPI_STATUS_IGNORE);
    out[0] = 1; // here
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
  }
// case read_within_the_epoch: 104; data race on `shown` on PE 1
  CASE(read_within_the_epoch) {
    MPI_Win_fence(0, window);
    if (me == 0) MPI_Put(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window); // here
    if (me == 1 && !mended) sink = shown[0]; // here
    MPI_Win_fence(0, window);
    if (me == 1) in[0] = shown[0];
  }
// case two_puts: 104; data race on `shown` on PE 2
  CASE(two_puts) {
    MPI_Win_fence(0, window);
    if (me < 2) MPI_Put(out, 1, MPI_INT, 2, mended * me, 1, MPI_INT, window); // here
    MPI_Win_fence(0, window);
  }
  MPI_Win_free(&window);
  return MPI_Finalize();
}
