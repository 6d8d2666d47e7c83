/* What lets one header serve C and C++. */
#pragma once

#ifdef __cplusplus
#define ESHMEM_BEGIN_C extern "C" {
#define ESHMEM_END_C }
#else
#define ESHMEM_BEGIN_C
#define ESHMEM_END_C
#endif

#define ESHMEM_NORETURN __attribute__((__noreturn__))
#define ESHMEM_INLINE static __inline__ __attribute__((__unused__))
#define ESHMEM_FORMAT(kind, format, first) __attribute__((__format__(kind, format, first)))
