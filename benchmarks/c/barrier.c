/* Barriers. In each round a PE notes how far it is, which the next PE checks afterwards. */
#include "bench.h"

static volatile int reached;
static int inbox, other_inbox;

int main(void) {
  START;
  ROW("barrier_all", 0, reached = round; shmem_barrier_all(), ,
      shmem_int_g((int *)&reached, previous) == REPEATS - 1);
  meet();
  ROW("barrier", 0, reached = -round; shmem_barrier(ALL_PES, SYNC), ,
      shmem_int_g((int *)&reached, previous) == 1 - REPEATS);
  ROW("put and barrier_all", 4, shmem_int_p(&inbox, round, next); shmem_barrier_all(), ,
      inbox == REPEATS - 1);
  ROW("two puts and barrier_all", 4,
      shmem_int_p(&inbox, -round, next); shmem_int_p(&other_inbox, round, previous);
      shmem_barrier_all(), , inbox == 1 - REPEATS && other_inbox == REPEATS - 1);
  shmem_finalize();
}
