#pragma once
#include <eshmem/linkage.h>
#include <sys/types.h>
#include <time.h>

ESHMEM_BEGIN_C

struct timezone {
  int tz_minuteswest, tz_dsttime;
};

int gettimeofday(struct timeval *, void *);

#define timeradd(a, b, result) \
  do { \
    long __carry = (a)->tv_usec + (b)->tv_usec >= 1000000; \
    (result)->tv_sec = (a)->tv_sec + (b)->tv_sec + __carry; \
    (result)->tv_usec = (a)->tv_usec + (b)->tv_usec - __carry * 1000000; \
  } while (0)

#define timersub(a, b, result) \
  do { \
    long __borrow = (a)->tv_usec < (b)->tv_usec; \
    (result)->tv_sec = (a)->tv_sec - (b)->tv_sec - __borrow; \
    (result)->tv_usec = (a)->tv_usec - (b)->tv_usec + __borrow * 1000000; \
  } while (0)

ESHMEM_END_C
