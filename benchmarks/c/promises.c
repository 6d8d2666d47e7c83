/* Counts how often a library breaks the promises that make some rows of the benchmarks slow.
 * Each PE prints a line for each promise that it saw broken. Run it under --chaos too. */
#include "bench.h"

static unsigned cell;
static volatile int inbox;
static int count;
static long lock;

OUT_OF_LINE void wait_for(unsigned cycles) {
  ctimer_start();
  for (unsigned start = ctimer(); start - ctimer() < cycles;) {}
}

/* A barrier that outlasts any write still on its way, so that each check stands alone. */
OUT_OF_LINE void settle(void) {
  wait_for(8000);
  meet();
  wait_for(8000);
}

OUT_OF_LINE void tell(const char *promise, int broken) {
  if (broken) host_printf("%s: broken %d times\n", promise, broken);
  settle();
}

/* A fetch that follows an atomic which returned a value must find that atomic's update. */
#define TAKES_EFFECT(name, first, last, ...) \
  broken = 0; \
  _Pragma("GCC unroll 1") for (int round = 0; round < 4; round++) { \
    cell = first; \
    settle(); \
    shmem_uint_atomic_##name(&cell, __VA_ARGS__); \
    broken += shmem_uint_atomic_fetch(&cell, next) != last; \
    settle(); \
  } \
  tell(#name " has taken effect", broken)

int main(void) {
  START;
  int broken = 0;

  for (unsigned round = 1; round <= REPEATS; round++) {
    settle();
    for (int step = 0; step < 8; step++) {
      shmem_uint_atomic_add(&cell, 1, 0);
      if (me == 1 && step == 3) shmem_uint_atomic_set(&cell, round << 16, 0);
    }
    settle();
    unsigned last_set = cell >> 16;
    if (me == 0 && last_set != round) broken++;
  }
  tell("set is atomic", broken);

  TAKES_EFFECT(swap, 6, 3, 3, next);
  TAKES_EFFECT(compare_swap, 6, 3, 6, 3, next);
  TAKES_EFFECT(fetch_inc, 6, 7, next);
  TAKES_EFFECT(fetch_add, 6, 9, 3, next);
  TAKES_EFFECT(fetch_and, 6, 2, 3, next);
  TAKES_EFFECT(fetch_or, 6, 7, 3, next);
  TAKES_EFFECT(fetch_xor, 6, 5, 3, next);

  broken = 0;
  for (int round = 1; round <= REPEATS; round++) {
    shmem_int_p((int *)&inbox, round, previous);
    shmem_barrier_all();
    broken += inbox != round;
    settle();
  }
  tell("barrier_all delivers", broken);

  for (int round = 0; round < REPEATS; round++) {
    shmem_set_lock(&lock);
    shmem_int_p(&count, shmem_int_g(&count, pes - 1) + 1, pes - 1);
    shmem_clear_lock(&lock);
  }
  settle();
  tell("clear_lock delivers", me == pes - 1 ? REPEATS * pes - count : 0);

  /* While PE 0 holds the lock, the others ask for it one after another, from the last down. */
  count = 0;
  if (me == 0) shmem_set_lock(&lock);
  settle();
  wait_for((pes - me) * 30000);
  if (me != 0) shmem_set_lock(&lock);
  int turn = me == 0 ? pes - 1 : shmem_int_atomic_fetch_inc(&count, 0);
  shmem_clear_lock(&lock);
  tell("set_lock serves in order", turn != pes - 1 - me);
  shmem_finalize();
}
