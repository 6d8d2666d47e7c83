#pragma once
#include <eshmem/linkage.h>
#include <math.h>

ESHMEM_BEGIN_C

#ifndef __cplusplus
#define complex _Complex
#endif
#define _Complex_I (__extension__ 1.0iF)
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

#define ESHMEM_COMPLEX_PARTS(T, suffix) \
  ESHMEM_INLINE T creal##suffix(T _Complex __z) { return __real__ __z; } \
  ESHMEM_INLINE T cimag##suffix(T _Complex __z) { return __imag__ __z; } \
  ESHMEM_INLINE T _Complex conj##suffix(T _Complex __z) { return __extension__ ~__z; }
ESHMEM_COMPLEX_PARTS(double, )
ESHMEM_COMPLEX_PARTS(float, f)
ESHMEM_COMPLEX_PARTS(long double, l)

#define ESHMEM_COMPLEX_TO_REAL(T, name) T name(T _Complex)
#define ESHMEM_COMPLEX_UNARY(T, name) T _Complex name(T _Complex)
#define ESHMEM_COMPLEX_BINARY(T, name) T _Complex name(T _Complex, T _Complex)
ESHMEM_MATH(ESHMEM_COMPLEX_TO_REAL, cabs)
ESHMEM_MATH(ESHMEM_COMPLEX_TO_REAL, carg)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, cexp)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, clog)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, csqrt)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, csin)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, ccos)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, ctan)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, csinh)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, ccosh)
ESHMEM_MATH(ESHMEM_COMPLEX_UNARY, ctanh)
ESHMEM_MATH(ESHMEM_COMPLEX_BINARY, cpow)

ESHMEM_END_C
