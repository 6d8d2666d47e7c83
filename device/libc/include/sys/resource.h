#pragma once
#include <sys/time.h>

#define RUSAGE_SELF 0

/* A PE has its core to itself, so all its time is the user's. */
struct rusage {
  struct timeval ru_utime, ru_stime;
};

ESHMEM_INLINE int getrusage(int __who, struct rusage *__usage) {
  __usage->ru_stime.tv_sec = __usage->ru_stime.tv_usec = 0;
  return (void)__who, gettimeofday(&__usage->ru_utime, NULL);
}
