/* Has more static variables than a core has SRAM, and makes every kind of call on them. A quiet
   parts each of its own stores to DRAM from its own loads. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../c/check.h"

#define COUNT 9000
#define PART 300

static int me, n, next, previous;
static int to[COUNT], from[COUNT], seeded[COUNT] = {[7] = 70, [COUNT - 1] = 90};
static struct {
  long lock, counter, flags[2];
  uint64_t signal;
  int *link;
  char bytes[40000];
} far = {.link = &seeded[7]};
static int *in_sram = &seeded[COUNT - 1];
static int *const constants[] = {to, from, seeded + COUNT};
static int near[PART];
static long near_flag;

static void fill(int *cells, int count, int pe) {
  for (int i = 0; i < count; i++) cells[i] = 1000 * pe + i;
}

static int is_filled(const int *cells, int first, int count, int pe) {
  for (int i = 0; i < count; i++)
    if (cells[i] != 1000 * pe + first + i) return 0;
  return 1;
}

static void pointers(int one) {
  int **volatile link = &far.link, **volatile pointer = &in_sram;
  CHECK(*link == &seeded[7] && **link == 70 && **pointer == 90);
  CHECK(constants[one] == from && constants[one + 1] == seeded + COUNT);
  CHECK(shmem_addr_accessible(&to[COUNT - 1], next) && shmem_ptr(to, me) == to);
  int *private = malloc(50000);
  CHECK(!shmem_addr_accessible(private, next) && !shmem_ptr(private, next));
  free(private);
  ((int *)shmem_ptr(to, next))[5] = me;
  shmem_barrier_all();
  CHECK(to[5] == previous);
}

static void transfers(void) {
  fill(from, PART, me);
  shmem_put(to + 1, from, PART, next);
  shmem_put_nbi(to + 1000, near, 0, next);
  shmem_iput(to + 2000, from, 3, 2, 40, next);
  shmem_putmem(far.bytes + 3, (char *)from + 4, 700, next);
  shmem_barrier_all();
  CHECK(is_filled(to + 1, 0, PART, previous) && to[2000 + 3 * 39] == 1000 * previous + 78);
  shmem_getmem(near, far.bytes + 3, 700, next);
  CHECK(is_filled(near, 1, 175, me));
  shmem_get_nbi(near, from, PART, next);
  shmem_quiet();
  CHECK(is_filled(near, 0, PART, next));
  shmem_put_nbi(to + 3000, near, PART, next);
  shmem_iget(to + 4000, from + 1, 1, 5, 20, next);
  CHECK(to[4019] == 1000 * next + 96);
  shmem_barrier_all();
  shmem_get(to + 5000, near, PART, previous);
  CHECK(is_filled(to + 3000, 0, PART, me) && is_filled(to + 5000, 0, PART, me));
}

/* The data lies in one memory and what tells of it in the other. */
static void ordering(void) {
  shmem_barrier_all();
  shmem_put_signal(near, from + 10, 20, &far.signal, 1, SHMEM_SIGNAL_ADD, next);
  shmem_signal_wait_until(&far.signal, SHMEM_CMP_EQ, 1);
  CHECK(is_filled(near, 10, 20, previous));
  shmem_put(to + 6000, from + 20, 20, next);
  shmem_fence();
  shmem_atomic_set(&near_flag, 1, next);
  shmem_wait_until(&near_flag, SHMEM_CMP_EQ, 1);
  CHECK(is_filled(to + 6000, 20, 20, previous));
  to[7000] = me;
  shmem_sync_all();
  CHECK(shmem_g(&to[7000], next) == next);
  shmem_atomic_set(&far.flags[1], 4, next);
  CHECK(shmem_wait_until_any(far.flags, 2, NULL, SHMEM_CMP_EQ, 4) == 1);
  CHECK(shmem_test(&far.flags[1], SHMEM_CMP_EQ, 4));
}

static void atomics_and_locks(void) {
  for (int round = 0; round < 2; round++) {
    shmem_atomic_add(&far.counter, 2, n - 1);
    shmem_set_lock(&far.lock);
    CHECK(shmem_test_lock(&far.lock));
    shmem_p(&to[8000], shmem_g(&to[8000], 0) + 1, 0);
    shmem_clear_lock(&far.lock);
  }
  shmem_barrier_all();
  CHECK(shmem_g(&to[8000], 0) == 2 * n && shmem_atomic_fetch(&far.counter, n - 1) == 4 * n);
  CHECK(shmem_g(&far.lock, 0) == 0);
}

static void collectives(void) {
  int each = PART / n;
  shmem_barrier_all();
  shmem_broadcast(SHMEM_TEAM_WORLD, to, from, PART, n - 1);
  CHECK(is_filled(to, 0, PART, n - 1));
  shmem_sum_reduce(SHMEM_TEAM_WORLD, to, from, PART);
  CHECK(to[PART - 1] == 500 * n * (n - 1) + n * (PART - 1));
  shmem_max_reduce(SHMEM_TEAM_WORLD, near, from + 3, 1);
  CHECK(near[0] == 1000 * (n - 1) + 3);
  shmem_sum_exscan(SHMEM_TEAM_WORLD, to, from, PART);
  CHECK(to[PART - 1] == 500 * me * (me - 1) + me * (PART - 1));
  shmem_fcollect(SHMEM_TEAM_WORLD, to, from, each);
  CHECK(is_filled(to + next * each, 0, each, next));
  shmem_collect(SHMEM_TEAM_WORLD, to, from, me);
  CHECK(is_filled(to + next * (next - 1) / 2, 0, next, next));
  shmem_alltoall(SHMEM_TEAM_WORLD, to, from, each);
  CHECK(is_filled(to + next * each, me * each, each, next));
  shmem_alltoalls(SHMEM_TEAM_WORLD, to, from, 2, 1, each);
  CHECK(to[2 * (next * each + each - 1)] == 1000 * next + me * each + each - 1);
}

static void heap(void) {
  int *small = shmem_calloc(PART, sizeof(int)), *big = shmem_align(4096, 40000);
  CHECK((uintptr_t)small < 0x8000 && (uintptr_t)big > 0x8000 && (uintptr_t)big % 4096 == 0);
  fill(small, PART, me);
  small = shmem_realloc(small, 36000);
  big = shmem_realloc(big, 50000);
  shmem_put(big + 12000, small, PART, next);
  shmem_barrier_all();
  CHECK(is_filled(big + 12000, 0, PART, previous));
  shmem_free(small);
  shmem_free(big);

  /* What malloc has freed is there for symmetric blocks again. */
  size_t most = (32 << 20) / n;
  char *volatile private;
  while (!(private = malloc(most))) most -= 100000;
  CHECK(!shmem_malloc(200000));
  free(private);
  CHECK(shmem_calloc(200000, 1) && !(private = malloc(most)));
}

int main(int argc, char **argv) {
  shmem_init();
  me = shmem_my_pe(), n = shmem_n_pes();
  next = (me + 1) % n, previous = (me + n - 1) % n;
  pointers(argc);
  shmem_barrier_all();
  transfers();
  ordering();
  atomics_and_locks();
  collectives();
  heap();
  shmem_finalize();
}
