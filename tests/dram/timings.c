/* Prints the cycles of some calls on PE 0. `--symmetric-dram=8` moves their data to DRAM, and `=4096`
   only an array that they do not use. */
#include <ctimer.h>
#include <shmem.h>
#include <stdio.h>

#define ROUNDS 8
#define TIME(name, by_all, call) \
  do { \
    shmem_barrier_all(); \
    unsigned start = ctimer(); \
    for (int round = 0; round < ROUNDS && (by_all || me == 0); round++) call; \
    unsigned cycles = (start - ctimer()) / ROUNDS; \
    if (me == 0) printf(name ": %u\n", cycles); \
  } while (0)

static _Alignas(8) int to[256], from[256];
static long words[2];
static volatile char unused[4096];

int main(void) {
  shmem_init();
  int me = shmem_my_pe() + unused[0];
  ctimer_start();
  TIME("Put of a word, and quiet", 0, (shmem_p(to, 1, 1), shmem_quiet()));
  TIME("Get of a word", 0, shmem_g(to, 1));
  TIME("Put of 1 KiB, and quiet", 0, (shmem_put(to, from, 256, 1), shmem_quiet()));
  TIME("Get of 1 KiB", 0, shmem_get(to, from, 256, 1));
  TIME("Fetch and add", 0, shmem_atomic_fetch_add(&words[0], 1, 1));
  TIME("Lock and unlock", 0, (shmem_set_lock(&words[1]), shmem_clear_lock(&words[1])));
  TIME("Barrier", 1, shmem_barrier_all());
  TIME("Sum of 1 KiB", 1, shmem_sum_reduce(SHMEM_TEAM_WORLD, to, from, 256));
  shmem_finalize();
}
