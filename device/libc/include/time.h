#pragma once
#include <eshmem/linkage.h>
#include <eshmem/posix_types.h>
#include <stddef.h>

ESHMEM_BEGIN_C

#define CLOCKS_PER_SEC 1000000L
#define TIME_UTC 1

/* A PE has one clock, which starts at its first reading. */
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4

struct timespec {
  time_t tv_sec;
  long tv_nsec;
};

struct tm {
  int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
};

time_t time(time_t *);
clock_t clock(void);
int clock_gettime(clockid_t, struct timespec *);
int nanosleep(const struct timespec *, struct timespec *);

struct tm *gmtime(const time_t *);
struct tm *gmtime_r(const time_t *, struct tm *);
struct tm *localtime(const time_t *) __asm__("gmtime");
struct tm *localtime_r(const time_t *, struct tm *) __asm__("gmtime_r");
time_t mktime(struct tm *);
char *asctime(const struct tm *);
char *ctime(const time_t *);
size_t strftime(char *, size_t, const char *, const struct tm *);

ESHMEM_INLINE double difftime(time_t __end, time_t __start) { return (double)__end - __start; }

ESHMEM_INLINE int timespec_get(struct timespec *__time, int __base) {
  return clock_gettime(CLOCK_REALTIME, __time) + __base;
}

ESHMEM_INLINE int clock_getres(clockid_t __clock, struct timespec *__step) {
  if (__step) {
    __step->tv_sec = 0;
    __step->tv_nsec = 2;
  }
  return (void)__clock, 0;
}

ESHMEM_END_C
