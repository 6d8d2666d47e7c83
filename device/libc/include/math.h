#pragma once
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#undef INFINITY
#undef NAN
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#if defined _LIBCPP_VERSION
/* libc++ has its own. */
#elif defined __cplusplus
#define ESHMEM_CLASS(name) \
  extern "C++" template <class _Real> constexpr bool name(_Real __x) { \
    return __builtin_##name(__x + 0.0f); \
  }
ESHMEM_CLASS(isnan)
ESHMEM_CLASS(isinf)
ESHMEM_CLASS(isfinite)
ESHMEM_CLASS(isnormal)
ESHMEM_CLASS(signbit)
#else
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#endif
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

/* A long double is a double, so the two share their functions. */
#define ESHMEM_MATH(shape, name) \
  shape(double, name); \
  shape(float, name##f); \
  shape(long double, name##l) __asm__(#name);
#define ESHMEM_UNARY(T, name) T name(T)
#define ESHMEM_BINARY(T, name) T name(T, T)
#define ESHMEM_TERNARY(T, name) T name(T, T, T)
#define ESHMEM_TO_INT(T, name) int name(T)
#define ESHMEM_TO_LONG(T, name) long name(T)
#define ESHMEM_TO_LONG_LONG(T, name) long long name(T)
#define ESHMEM_WITH_INT(T, name) T name(T, int)
#define ESHMEM_SETS_INT(T, name) T name(T, int *)
#define ESHMEM_SETS_REAL(T, name) T name(T, T *)

#define ESHMEM_UNARY_FUNCTIONS(X, with) \
  X(with, sin) X(with, cos) X(with, tan) X(with, asin) X(with, acos) X(with, atan) \
  X(with, sinh) X(with, cosh) X(with, tanh) X(with, asinh) X(with, acosh) X(with, atanh) \
  X(with, exp) X(with, exp2) X(with, exp10) X(with, expm1) X(with, log) X(with, log2) \
  X(with, log10) X(with, log1p) X(with, logb) X(with, sqrt) X(with, cbrt) X(with, erf) \
  X(with, erfc) X(with, tgamma) X(with, lgamma) X(with, fabs) X(with, ceil) \
  X(with, floor) X(with, trunc) X(with, round) X(with, rint) X(with, nearbyint)
#define ESHMEM_BINARY_FUNCTIONS(X, with) \
  X(with, atan2) X(with, pow) X(with, hypot) X(with, fmod) X(with, remainder) \
  X(with, fmin) X(with, fmax) X(with, fdim) X(with, copysign) X(with, nextafter)

ESHMEM_UNARY_FUNCTIONS(ESHMEM_MATH, ESHMEM_UNARY)
ESHMEM_BINARY_FUNCTIONS(ESHMEM_MATH, ESHMEM_BINARY)
ESHMEM_MATH(ESHMEM_TERNARY, fma)
ESHMEM_MATH(ESHMEM_TO_INT, ilogb)
ESHMEM_MATH(ESHMEM_TO_LONG, lround)
ESHMEM_MATH(ESHMEM_TO_LONG, lrint)
ESHMEM_MATH(ESHMEM_TO_LONG_LONG, llround)
ESHMEM_MATH(ESHMEM_TO_LONG_LONG, llrint)
ESHMEM_MATH(ESHMEM_WITH_INT, ldexp)
ESHMEM_MATH(ESHMEM_SETS_INT, frexp)
ESHMEM_MATH(ESHMEM_SETS_REAL, modf)
double scalbn(double, int) __asm__("ldexp");
float scalbnf(float, int) __asm__("ldexpf");

ESHMEM_END_C
