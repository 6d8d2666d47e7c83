#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef float f32;
typedef double f64;
typedef struct { u32 words[16]; i16 halves[16]; u8 bytes[16]; } Memory;

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))

INLINE f32 tame_f32(f32 x) { return __builtin_fabsf(x) > 1e-3f && __builtin_fabsf(x) < 1e5f ? x : 1.5f; }
NOINLINE f64 tame_f64(f64 x) { return __builtin_fabs(x) > 1e-3 && __builtin_fabs(x) < 1e5 ? x : 1.5; }
INLINE u32 digest_u64(u64 x) { return x ^ x >> 32; }
INLINE u32 digest_f32(f32 x) { return (union { f32 value; u32 bits; }){x}.bits; }
INLINE u32 digest_f64(f64 x) { return digest_u64((union { f64 value; u64 bits; }){x}.bits); }
INLINE u32 rotate(u32 x, u32 by) { return x << by | x >> (32 - by) % 32; }
INLINE u32 count_ones(u32 x) { return __builtin_popcount(x); }
INLINE u32 leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
INLINE u32 swap_bytes(u32 x) { return __builtin_bswap32(x); }
INLINE f32 fused(f32 x, f32 y, f32 z) { return __builtin_fmaf(x, y, z); }

static volatile int is_false;
INLINE int never(void) { return is_false; }
NOINLINE _Noreturn void give_up(u32 code) { exit(code | 1); }

static u32 next(u32 *state) {
  *state = *state * 1664525 + 1013904223;
  return *state ^ *state >> 15;
}

// A digest of the function's results and stores, for small and large arguments.
NOINLINE u32 exercise(u32 (*volatile function)(Memory *, u32, u32, u32, u32)) {
  u32 state = 1, digest = 0;
  Memory m;
  for (int i = 0; i < 16; i++) m.bytes[i] = m.halves[i] = m.words[i] = next(&state);
  for (int round = 0; round < 12; round++) {
    u32 a0 = next(&state), a1 = next(&state), a2 = next(&state);
    digest = rotate(digest, 7) ^ function(&m, a0, a1 >> 2 * round, a2, round);
  }
  for (int i = 0; i < 16; i++) digest = rotate(digest, 7) ^ (m.words[i] + m.halves[i] + m.bytes[i]);
  return digest;
}
