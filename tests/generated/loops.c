#include <stdint.h>
#include <stdio.h>

typedef uint8_t u8;
typedef int16_t i16;
typedef uint32_t u32;
typedef float f32;

#define CELLS 272
#define fused __builtin_fmaf

static f32 F[CELLS];
static u32 W[CELLS];
static i16 H[CELLS];
static u8 B[CELLS];

static u32 bits(f32 x) { return x != x ? 0 : (union { f32 value; u32 bits; }){x}.bits; }

KERNELS

static u32 (*volatile kernels[])(int, int, int, int) = {
  kernel0, kernel1, kernel2, kernel3, kernel4, kernel5, kernel6, kernel7,
};

static u32 next(u32 *state) { return (*state = *state * 1664525 + 1013904223) >> 16; }

__attribute__((noinline, minsize)) static u32 exercise(int kernel) {
  u32 state = kernel, digest = 0;
  for (int round = 0; round < 84; round++) {
    for (int i = 0; i < CELLS; i++) {
      B[i] = H[i] = W[i] = next(&state) * 40503;
      F[i] = (int)(B[i] & 7) - 3;
    }
    // The second array is near the first, or far from it, on either side.
    int first = next(&state) % 8, second = first + next(&state) % (round % 3 ? 132 : 12);
    int is_swapped = next(&state) & 1, k = next(&state) % 64;
    digest += kernels[kernel](is_swapped ? second : first, is_swapped ? first : second, round / 2, k);
    for (int i = 0; i < CELLS; i++) digest = (digest << 7 | digest >> 25) ^ (bits(F[i]) + W[i] + H[i] + B[i]);
  }
  return digest;
}

int main(void) {
  for (int kernel = 0; kernel < 8; kernel++) printf("%u\n", (unsigned)exercise(kernel));
}
