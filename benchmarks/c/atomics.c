/* The atomics that do arithmetic or replace a value, aimed at the next PE and then at PE 0. */
#include "bench.h"

static unsigned cell, cells[16];
/* Keeps the compiler from dropping the read of a swap. */
static volatile unsigned fetched;

/* The cell starts as 7, and must end as `last` wherever it is a target. */
#define ATOMIC(name, step, last) \
  cell = 7; \
  ROW(name, 4, step, , !is_target || cell == (last))

int main(void) {
  START;
  for (int crowded = 0; crowded < 2; crowded++) {
    int pe = crowded ? 0 : next, is_target = !crowded || me == 0;
    unsigned calls = crowded ? REPEATS * pes : REPEATS, sum = 0, *own = &cells[me % 16];
    suffix = crowded ? " on one PE" : "";
    ATOMIC("set", shmem_uint_atomic_set(&cell, 9, pe), 9);
    ATOMIC("swap", fetched = shmem_uint_atomic_swap(&cell, 9, pe), 9);
    ATOMIC("inc", shmem_uint_atomic_inc(&cell, pe), 7 + calls);
    ATOMIC("fetch_inc", shmem_uint_atomic_fetch_inc(&cell, pe), 7 + calls);
    ATOMIC("add", shmem_uint_atomic_add(&cell, 2, pe), 7 + 2 * calls);
    ATOMIC("fetch_add", shmem_uint_atomic_fetch_add(&cell, 2, pe), 7 + 2 * calls);
    ATOMIC("compare_swap that fails", shmem_uint_atomic_compare_swap(&cell, 1, 2, pe), 7);
    ATOMIC("changing compare_swap that fails",
           shmem_uint_atomic_compare_swap(&cell, 8 + round, round, pe), 7);
    ROW("fetch", 4, sum += shmem_uint_atomic_fetch(&cell, pe), , sum == 7 * REPEATS);
    shmem_uint_atomic_set(own, 0, pe);
    ROW("compare_swap", 4, shmem_uint_atomic_compare_swap(own, round, round + 1, pe), ,
        shmem_uint_atomic_fetch(own, pe) == REPEATS);
  }
  shmem_finalize();
}
