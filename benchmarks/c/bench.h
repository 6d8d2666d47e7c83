/* What the benchmarks share. They use OpenSHMEM 1.4 only, so that other libraries build them. */
#pragma once
#include <ctimer.h>
#include <host_stdio.h>
#include <shmem.h>

#define REPEATS 16
#define LARGEST 8192
/* As in the Rust versions, the compiler does not know the sizes, so it makes one loop for all. */
static volatile unsigned smallest = 8;
#define EACH_SIZE(bytes) for (unsigned bytes = smallest; bytes <= LARGEST; bytes *= 32)

/* What follows the name of each row. */
static const char *suffix = "";
/* Successive collectives take turns with these. */
static long sync_arrays[2][SHMEM_SYNC_SIZE];
#define ALL_PES 0, 0, pes
#define SYNC sync_arrays[round % 2]

#define START \
  shmem_init(); \
  const int me = shmem_my_pe(), pes = shmem_n_pes(); \
  const int next = me + 1 == pes ? 0 : me + 1; \
  const int previous = (me == 0 ? pes : me) - 1

static inline unsigned pattern(int pe, unsigned index) { return (pe << 16) + index + 1; }

/* Gives each buffer a bank of its own. */
#define BUFFERS \
  unsigned *source = shmem_align(LARGEST, LARGEST), *dest = shmem_align(LARGEST, LARGEST); \
  for (unsigned i = 0; i < LARGEST / 4; i++) { \
    source[i] = pattern(me, i); \
    dest[i] = 0; \
  }

/* Whether `words` words of `dest` from `at` on are those of PE's `source` from `from` on. It
 * clears them for the next row. */
static inline int came_from(unsigned *dest, int pe, unsigned from, unsigned at, unsigned words) {
  int right = 1;
  for (unsigned i = 0; i < words; i++) {
    right &= dest[at + i] == pattern(pe, from + i);
    dest[at + i] = 0;
  }
  return right;
}

#define OUT_OF_LINE static __attribute__((noinline))

OUT_OF_LINE void meet(void) { shmem_barrier_all(); }

OUT_OF_LINE void report(const char *name, unsigned bytes, unsigned cycles, int right) {
  host_printf("%s%s;%u;%u;%d\n", name, suffix, bytes, cycles, right);
}

/* Times REPEATS rounds of `step` and then `finish`. Every PE prints its own line. */
#define ROW(name, bytes, step, finish, right) \
  do { \
    meet(); \
    ctimer_start(); \
    unsigned cycles = ctimer(); \
    _Pragma("GCC unroll 1") for (int round = 0; round < REPEATS; round++) { step; } \
    finish; \
    cycles -= ctimer(); \
    meet(); \
    report(name, bytes, cycles, right); \
  } while (0)

/* The size of one PE's block in a collective that holds a block for each. */
static inline unsigned block_size(unsigned bytes) {
  while (bytes * shmem_n_pes() > LARGEST) bytes /= 2;
  return bytes;
}

/* Whether `dest` holds a block of each PE's `source`, taken from word `from` on. */
static inline int came_from_all(unsigned *dest, unsigned from, unsigned words) {
  int right = 1;
  for (int pe = 0; pe < shmem_n_pes(); pe++) right &= came_from(dest, pe, from, pe * words, words);
  return right;
}
