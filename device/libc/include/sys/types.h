#pragma once
#include <stddef.h>
#include <stdint.h>

#include <eshmem/posix_types.h>

typedef unsigned char u_char;
typedef unsigned short u_short, ushort;
typedef unsigned int u_int, uint;
typedef unsigned long u_long, ulong;
typedef uint8_t u_int8_t;
typedef uint16_t u_int16_t;
typedef uint32_t u_int32_t;
typedef uint64_t u_int64_t;

/* Programs count on glibc's headers to bring this in. */
struct timeval {
  time_t tv_sec;
  suseconds_t tv_usec;
};
