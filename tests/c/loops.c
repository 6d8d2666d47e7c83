/* Loops that may be unrolled and loops that may not, on memory of every kind. */
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define LENGTH 67

APART void plain(float *to, const float *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] + 1; /* plain */
}

APART void watched(volatile float *to, const float *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] + 1; /* volatile */
}

APART int kept_rolled(const int *from, int n) {
  int sum = 0;
#pragma nounroll
  for (int i = 0; i < n; i++) sum ^= from[i]; /* pragma */
  return sum;
}

APART void order(int *ranks, float *most, float *least, const float *x, float y, int n) {
  for (int i = 0; i < n; i++) ranks[i] = (x[i] < y) + 2 * (x[i] <= y); /* comparisons */
  for (int i = 0; i < n; i++) most[i] = __builtin_fmaxf(x[i], y); /* maximum */
  for (int i = 0; i < n; i++) least[i] = __builtin_fminf(y, x[i]);
}

/* One element at a time goes by the routines, and many by the code that stands in for them. */
__attribute__((noinline, minsize)) static int orders_alike(volatile int many) {
  static const uint32_t magnitudes[] = {0, 1, 0x7fffff, 0x3f800000, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fffffff};
  union { uint32_t bits[16]; float values[16]; } x;
  struct { int ranks[16]; float most[16], least[16]; } all, each;
  for (int i = 0; i < 16; i++) x.bits[i] = magnitudes[i / 2] | (uint32_t)i << 31;
  for (int j = 0; j < 16; j++) {
    order(all.ranks, all.most, all.least, x.values, x.values[j], many);
    for (int i = 0; i < 16; i++)
      order(each.ranks + i, each.most + i, each.least + i, x.values + i, x.values[j], many / 16);
    if (__builtin_memcmp(&all, &each, sizeof all)) return 0;
  }
  return 1;
}

/* Each element is one more than the one before it, if the two arrays overlap by all but one. */
__attribute__((noinline, minsize)) static int counts_up(volatile float *cells) {
  for (int i = 0; i <= LENGTH; i++)
    if (cells[i] != i) return 0;
  return 1;
}

static float cells[LENGTH + 1], copies[LENGTH + 1];
static volatile int length = LENGTH;

int main(void) {
  shmem_init();
  float *array = cells;
#ifdef HEAP
  array = shmem_calloc(LENGTH + 1, sizeof *array);
#endif
  /* The core's own SRAM has a second, global address, which must not hide the overlap. */
  plain((float *)((uintptr_t)array | 0x80800000) + 1, array, length);
  int is_right = counts_up(array);
  plain(copies + 1, array, length);
  is_right &= counts_up(copies);
  watched(copies + 1, array, length);
  is_right &= counts_up(copies) && kept_rolled((int *)copies, length) == kept_rolled((int *)array, length);
  puts(is_right && orders_alike(16) ? "ok" : "wrong");
  shmem_finalize();
}
