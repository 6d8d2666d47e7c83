// What the library keeps or puts in DRAM is right, though reads pass writes there.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define IN_DRAM(pointer) ((uintptr_t)(pointer) >= 0x8e000000)
#define BLOCKS 24

static long long source[8] = {11, 22, 33, 44, 55, 66, 77, 88};
static volatile int eight = 8;
static int exits;

static void count_exit(void) { exits++; }
static void check_exits(void) { CHECK(exits == 1); }

// Blocks come and go in a mixed order, and never overlap.
static void allocator(void) {
  char *blocks[BLOCKS] = {0};
  size_t sizes[BLOCKS] = {0};
  unsigned random = 1;
  for (int round = 0; round < 200; round++) {
    random = random * 1103515245 + 12345;
    int slot = (random >> 16) % BLOCKS;
    free(blocks[slot]);
    char *block = blocks[slot] = malloc(sizes[slot] = 100 + (random >> 8) % 4 * 100);
    CHECK(IN_DRAM(block));
    for (int other = 0; other < BLOCKS; other++)
      CHECK(other == slot || block + sizes[slot] <= blocks[other] ||
            blocks[other] + sizes[other] <= block);
  }
  for (int slot = 0; slot < BLOCKS; slot++) free(blocks[slot]);
}

static void results(void) {
  volatile long long *far = malloc(64);
  CHECK(IN_DRAM(far));
  shmem_getmem((void *)far, source, 64, 0);
  CHECK(far[7] == 88);
  shmem_longlong_iget((long long *)far, source + 1, 1, 1, 1, 0);
  CHECK(far[0] == 22);
  shmem_getmem_nbi((void *)far, source + 2, 8, 0);
  shmem_quiet();
  CHECK(far[0] == 33);
  far = realloc((void *)far, 1000);
  CHECK(far[7] == 88);
  free((void *)far);
  far = calloc(1, 1000);
  CHECK(far[0] == 0 && far[7] == 0);
  free((void *)far);

  char *volatile copy = strdup("far away");
  CHECK(IN_DRAM(copy) && strcmp(copy, "far away") == 0);
  CHECK(setenv("PLACE", "here", 1) == 0 && strcmp(getenv("PLACE"), "here") == 0);
  CHECK(setenv("PLACE", "there", 1) == 0 && strcmp(getenv("PLACE"), "there") == 0);
  CHECK(unsetenv("PLACE") == 0 && !getenv("PLACE"));
}

// The emulator faults on repeated doubleword stores to one address.
static void bursts(void) {
  long long *far = malloc(64);
  int count = eight;
  for (int i = 0; i < count; i++) shmem_getmem(far, source, 8, 0);
  for (int i = 0; i < count; i++) shmem_getmem(far, (int *)source + 1, 8, 0);
  for (int i = 0; i < count; i++) shmem_getmem_nbi(far, source, 8, 0);
  shmem_quiet();
  for (int i = 0; i < count; i++) shmem_longlong_iget(far, source, 1, 1, 1, 0);
  for (int i = 0; i < count; i++) memcpy(far, source, eight);
  for (int i = 0; i < count; i++) memset(far, i, eight);
  __asm__ volatile("" : : "r"(far) : "memory");
}

static void teams(void) {
  shmem_team_t row, column;
  shmem_team_split_2d(SHMEM_TEAM_WORLD, 1, NULL, 0, &row, NULL, 0, &column);
  CHECK(IN_DRAM(column) && shmem_team_n_pes(column) == shmem_n_pes());
  CHECK(shmem_team_n_pes(row) == 1);
  shmem_team_destroy(row);
}

int main(void) {
  shmem_init();
  for (size_t size = 4096; size > 0; size /= 8)
    for (void *volatile block = NULL; !IN_DRAM(block);) block = malloc(size);
  allocator();
  results();
  bursts();
  teams();
  shmem_finalize();
  atexit(check_exits);
  atexit(count_exit);
}
