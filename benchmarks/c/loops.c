/* Nine loops as people write them. On one PE, each prints its name, the hundredths of a cycle that
   a step takes, and a checksum that the twin in Rust must share. */
#include <ctimer.h>
#include <host_stdio.h>
#include <stdint.h>

#define LENGTH 512
#define TAPS 16
#define KERNEL __attribute__((noinline))

KERNEL void saxpy(float *restrict y, const float *restrict x, float a, int n) {
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}

KERNEL void add(float *restrict z, const float *restrict x, const float *restrict y, int n) {
  for (int i = 0; i < n; i++) z[i] = x[i] + y[i];
}

KERNEL float dot(const float *x, const float *y, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

KERNEL void stencil(float *restrict z, const float *restrict x, int n) {
  for (int i = 0; i < n; i++) z[i] = 0.25f * x[i] + 0.5f * x[i + 1] + 0.25f * x[i + 2];
}

KERNEL void fir(float *restrict z, const float *restrict x, const float *restrict taps, int n) {
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < TAPS; k++) sum += taps[k] * x[i + k];
    z[i] = sum;
  }
}

KERNEL void blur(uint8_t *restrict z, const uint8_t *restrict x, int n) {
  for (int i = 0; i < n; i++) z[i] = (x[i] + 2 * x[i + 1] + x[i + 2]) >> 2;
}

KERNEL void histogram(int *restrict counts, const uint8_t *restrict x, int n) {
  for (int i = 0; i < n; i++) counts[x[i]]++;
}

KERNEL void complex_product(float *restrict z, const float *restrict x, const float *restrict y, int n) {
  for (int i = 0; i < n; i++) {
    z[2 * i] = x[2 * i] * y[2 * i] - x[2 * i + 1] * y[2 * i + 1];
    z[2 * i + 1] = x[2 * i] * y[2 * i + 1] + x[2 * i + 1] * y[2 * i];
  }
}

KERNEL void matrix_product(float *restrict z, const float *restrict x, const float *restrict y, int n) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) z[i * n + j] += x[i * n + k] * y[k * n + j];
}

static float x[LENGTH + TAPS], y[LENGTH + TAPS], z[LENGTH];
static uint8_t pixels[LENGTH + 2], blurred[LENGTH];
static int counts[256];
/* The compiler does not know the length, and cannot drop the results. */
static volatile int length = LENGTH;
static volatile float kept;

/* Every value is a multiple of a quarter, so sums are exact in any order. */
__attribute__((noinline, minsize)) static unsigned checksum(void) {
  unsigned sum = (int)kept;
  for (int i = 0; i < LENGTH; i++) sum = sum * 3 + (int)(4 * z[i]) + blurred[i] + counts[i & 255];
  return sum;
}

#define ROW(name, steps, call) \
  do { \
    ctimer_start(); \
    unsigned start = ctimer(); \
    call; \
    unsigned cycles = start - ctimer(); \
    host_printf("%s %u %u\n", name, cycles * 100 / (steps), checksum()); \
  } while (0)

int main(void) {
  int n = length, side = n / 32;
  for (int i = 0; i < n + TAPS; i++) x[i] = i & 15, y[i] = 1 + (i & 7);
  for (int i = 0; i < n + 2; i++) pixels[i] = i * 7;
  ROW("saxpy", LENGTH, saxpy(z, x, y[3], n));
  ROW("add", LENGTH, add(z, x, y, n));
  ROW("dot", LENGTH, kept = dot(x, y, n));
  ROW("stencil", LENGTH, stencil(z, x, n));
  ROW("fir", LENGTH * TAPS, fir(z, x, y, n));
  ROW("blur", LENGTH, blur(blurred, pixels, n));
  ROW("histogram", LENGTH, histogram(counts, pixels, n));
  ROW("complex_product", LENGTH / 2, complex_product(z, x, y, n / 2));
  ROW("matrix_product", 16 * 16 * 16, matrix_product(z, x, y, side));
  return 0;
}
