/* Put, get, atomics, signals, waits, locks and the symmetric heap, round a ring. */
#include <mpp/shmem.h>
#include <shmemx.h>
#include <stdlib.h>

#include "check.h"

static int me, n, next, previous;

static void puts_and_gets(void) {
  static short inbox[6];
  static double number;
  static long long wide[4];
  short mine[3] = {me, me + 100, me + 200}, back[3];
  long long pair[2] = {me, -me};
  shmem_iput(inbox, mine, 2, 1, 3, next);
  shmem_p(SHMEM_CTX_DEFAULT, &number, me + 0.5, next);
  shmem_iput128(wide + 2, pair, 1, 1, 1, next);
  shmem_putmem(NULL, NULL, 0, next);
  shmem_barrier_all();
  CHECK(inbox[0] == previous && inbox[1] == 0 && inbox[4] == previous + 200);
  CHECK(number == previous + 0.5 && shmem_g(&number, next) == me + 0.5);
  CHECK(wide[1] == 0 && wide[2] == previous && wide[3] == -previous);
  shmem_short_iget(back, inbox, 1, 2, 3, next);
  CHECK(back[0] == me && back[2] == me + 200);
  CHECK(*(double *)shmem_ptr(&number, next) == me + 0.5 && !shmem_ptr(back, next));
}

static void elements_with_less_alignment(void) {
  static _Alignas(8) int inbox[7];
  int mine[4] = {me, 1, 2, 3};
  shmem_iput64(inbox + 1, mine, 2, 1, 2, next);
  shmem_barrier_all();
  CHECK(inbox[1] == previous && inbox[2] == 1 && inbox[3] == 0 && inbox[6] == 3);
}

/* Private blocks go to DRAM before they crowd the symmetric heap out. */
static void both_heaps(void) {
  static void *volatile block;
  shmem_free(shmem_malloc(8));
  for (int i = 0; i < 300; i++) block = malloc(100);
  CHECK(block && shmem_malloc(3000));
}

static void heap_and_signals(void) {
  static uint64_t arrived;
  int *first = shmem_calloc(128, sizeof(int)), *second = shmem_align(1024, 128 * sizeof(int));
  CHECK(first[127] == 0 && (uintptr_t)second % 1024 == 0);
  for (int i = 0; i < 128; i++) first[i] = me * i;
  shmem_put_signal(second, first, 128, &arrived, 3, SHMEM_SIGNAL_ADD, next);
  CHECK(shmem_signal_wait_until(&arrived, SHMEM_CMP_GT, 0) == 3 && second[127] == previous * 127);
  second = shmem_realloc(second, 2000);
  shmem_get_nbi(first, second, 128, next);
  shmem_quiet();
  CHECK(first[100] == me * 100);
  shmem_free(first);
  shfree(second);
  CHECK(shmalloc(512) == first && !shmem_malloc(0) && !shmem_calloc(1 << 16, 1 << 16));
}

static void atomics_and_locks(void) {
  static long lock, guarded;
  static int count, winner = -1, wins;
  static float halves;
  static signed char most;
  shmem_int_fadd(&count, 2, 0);
  shmem_atomic_inc(&count, 0);
  if (shmem_atomic_compare_swap(&winner, -1, me, 0) == -1) shmem_int_inc(&wins, 0);
  shmemx_atomic_add(&halves, 0.5f, 0);
  CHECK(shmemx_atomic_max_fetch(&most, me, 0) >= me);
  shmem_set_lock(&lock);
  shmem_long_p(&guarded, shmem_long_g(&guarded, 0) + 1, 0);
  shmem_clear_lock(&lock);
  shmem_barrier_all();
  CHECK(me || (count == 3 * n && wins == 1 && halves == n * 0.5f && most == n - 1 && guarded == n));
}

static void waits(void) {
  static int flags[3];
  int without_first[3] = {1, 0, 0}, without_any[3] = {1, 1, 1};
  size_t found[3];
  shmem_atomic_set(&flags[2], -7, next);
  CHECK(shmem_wait_until_any(flags, 3, NULL, SHMEM_CMP_LT, 0) == 2);
  CHECK(shmem_wait_until_any(flags, 3, without_any, SHMEM_CMP_EQ, 9) == SIZE_MAX);
  CHECK(shmem_test_some(flags, 3, found, without_first, SHMEM_CMP_EQ, 0) == 1 && found[0] == 1);
  CHECK(shmem_test_all_vector(flags, 3, NULL, SHMEM_CMP_EQ, (int[]){0, 0, -7}));
}

int main(void) {
  start_pes(0);
  me = _my_pe();
  n = _num_pes();
  next = (me + 1) % n;
  previous = (me + n - 1) % n;
  puts_and_gets();
  heap_and_signals();
  atomics_and_locks();
  waits();
  elements_with_less_alignment();
  both_heaps();
}
