/* Times a loop that communicates, after set-up stages that have loops and tables of their own. */
#include <ctimer.h>
#include <shmem.h>
#include <stdio.h>

#define MIX(n) value = (value ^ 2654435761u * (n)) + (value >> ((n) % 13 + 1));
#define STAGE(n)                                                  \
  for (unsigned i = 0; i < 40 + n; i++) {                         \
    static const unsigned seeds[16] = {n, 3, 5, 7, 11 * n};       \
    unsigned value = settings[i % 64] ^ seeds[i % 16];            \
    MIX(n + 1) MIX(n + 2) MIX(n + 3) MIX(n + 4) MIX(n + 5)        \
    settings[value % 64] = value;                                 \
  }

static const unsigned char table[256] = {1, 37, 74, [100] = 5, [200] = 9};
static volatile unsigned settings[64], passes = 100;
static long inbox;

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
  /* SET-UP */
  ctimer_start();
  shmem_barrier_all();
  unsigned start = ctimer(), hash = me;
  for (unsigned i = passes; i > 0; i--) {
    hash = hash * 3 + table[hash % 256];
    shmem_long_p(&inbox, hash, next);
    shmem_barrier_all();
  }
  unsigned cycles = start - ctimer();
  if (me == 0) printf("%u %lx\n", cycles, inbox);
}
