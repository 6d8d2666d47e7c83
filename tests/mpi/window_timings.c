/* Prints the cycles of one-sided calls. */
#include <shmem.h>

#include "measure.h"

static _Alignas(8) float data[2048];
static MPI_Win window;

static void put(int turn) { MPI_Put(data, 2048, MPI_FLOAT, 1, 0, 2048, MPI_FLOAT, window); }

static void put_by_shmem(int turn) { shmem_putmem(data, data, sizeof data, 1); }

static void fence(int turn) { MPI_Win_fence(0, window); }

int main(void) {
  start();
  MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, WORLD, &window);
  measure("`Win_fence`", size, fence);
  measure("`Put` of 8 KiB to a neighbour", 1, put);
  measure("`shmem_putmem` of the same", 1, put_by_shmem);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
