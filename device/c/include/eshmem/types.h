/* The table of types from which every typed OpenSHMEM name is made.
 *
 * A row is X(name, C type, Rust type, Rust type without its sign, bits, kind). An ALIAS is another
 * name for a BASIC type, so the generic routines leave it out.
 */
#pragma once

/* The library's char is unsigned. Under -fsigned-char, its names lead to signed char's routines. */
#ifdef __CHAR_UNSIGNED__
#define ESHMEM_CHAR(X) X(char, char, u8, u8, 8, BASIC)
#else
#define ESHMEM_CHAR(X) X(char, char, i8, u8, 8, AS_SCHAR)
#endif

#define ESHMEM_NARROW_INTEGERS(X) \
  ESHMEM_CHAR(X) \
  X(schar, signed char, i8, u8, 8, BASIC) \
  X(uchar, unsigned char, u8, u8, 8, BASIC) \
  X(short, short, i16, u16, 16, BASIC) \
  X(ushort, unsigned short, u16, u16, 16, BASIC) \
  X(int8, int8_t, i8, u8, 8, ALIAS) \
  X(uint8, uint8_t, u8, u8, 8, ALIAS) \
  X(int16, int16_t, i16, u16, 16, ALIAS) \
  X(uint16, uint16_t, u16, u16, 16, ALIAS)

#define ESHMEM_WIDE_INTEGERS(X) \
  X(int, int, i32, u32, 32, BASIC) \
  X(uint, unsigned int, u32, u32, 32, BASIC) \
  X(long, long, i32, u32, 32, BASIC) \
  X(ulong, unsigned long, u32, u32, 32, BASIC) \
  X(longlong, long long, i64, u64, 64, BASIC) \
  X(ulonglong, unsigned long long, u64, u64, 64, BASIC) \
  X(int32, int32_t, i32, u32, 32, ALIAS) \
  X(uint32, uint32_t, u32, u32, 32, ALIAS) \
  X(int64, int64_t, i64, u64, 64, ALIAS) \
  X(uint64, uint64_t, u64, u64, 64, ALIAS) \
  X(size, size_t, u32, u32, 32, ALIAS) \
  X(ptrdiff, ptrdiff_t, i32, u32, 32, ALIAS)

#define ESHMEM_FLOATS(X) \
  X(float, float, f32, f32, 32, BASIC) \
  X(double, double, f64, f64, 64, BASIC) \
  X(longdouble, long double, f64, f64, 64, BASIC)

#define ESHMEM_COMPLEX(X) \
  X(complexf, float _Complex, c32, c32, 64, BASIC) \
  X(complexd, double _Complex, c64, c64, 128, BASIC)

#define ESHMEM_INTEGERS(X) ESHMEM_NARROW_INTEGERS(X) ESHMEM_WIDE_INTEGERS(X)
#define ESHMEM_REALS(X) ESHMEM_INTEGERS(X) ESHMEM_FLOATS(X)

/* The shapes of routines. Whoever includes a list of routines defines what becomes of
 *
 *   ESHMEM_ROUTINE(result, name, body, parameters...)     for shmem_NAME, and
 *   ESHMEM_OVERLOAD(result, generic, name, parameters...) for shmem_GENERIC as another name of it.
 *
 * A body is an expression, and means something only in names.c.
 */
#define ESHMEM_NAME_BASIC(prefix, N, result, op, body, ...) \
  ESHMEM_ROUTINE(result, prefix##N##_##op, body, __VA_ARGS__)
#define ESHMEM_NAME_ALIAS ESHMEM_NAME_BASIC
#define ESHMEM_NAME_AS_SCHAR(prefix, N, result, op, body, ...) \
  ESHMEM_OVERLOAD(result, prefix##N##_##op, prefix##schar_##op, __VA_ARGS__)

#define ESHMEM_OVERLOAD_BASIC(prefix, N, result, op, ...) \
  ESHMEM_OVERLOAD(result, op, prefix##N##_##op, __VA_ARGS__)
#define ESHMEM_OVERLOAD_ALIAS(...)
#define ESHMEM_OVERLOAD_AS_SCHAR(prefix, N, ...) ESHMEM_OVERLOAD_BASIC(prefix, schar, __VA_ARGS__)

/* shmem_TYPE_OP, which is also the generic shmem_OP. */
#define ESHMEM_TYPED(N, K, result, op, body, ...) \
  ESHMEM_NAME_##K(, N, result, op, body, __VA_ARGS__) \
  ESHMEM_OVERLOAD_##K(, N, result, op, __VA_ARGS__)

/* A routine that ends in a PE, and its form with a context. */
#define ESHMEM_IN_CONTEXT(body) (pe = __eshmem_context_pe(ctx, pe), body)
#define ESHMEM_REMOTE(result, name, body, ...) \
  ESHMEM_ROUTINE(result, name, body, __VA_ARGS__, int pe) \
  ESHMEM_ROUTINE(result, ctx_##name, ESHMEM_IN_CONTEXT(body), shmem_ctx_t ctx, __VA_ARGS__, int pe)

/* Both at once. */
#define ESHMEM_TYPED_REMOTE(N, K, result, op, body, ...) \
  ESHMEM_TYPED(N, K, result, op, body, __VA_ARGS__, int pe) \
  ESHMEM_NAME_##K(ctx_, N, result, op, ESHMEM_IN_CONTEXT(body), shmem_ctx_t ctx, __VA_ARGS__, int pe) \
  ESHMEM_OVERLOAD_##K(ctx_, N, result, op, shmem_ctx_t ctx, __VA_ARGS__, int pe)
