#pragma once
#include <time.h>

struct tms {
  clock_t tms_utime, tms_stime, tms_cutime, tms_cstime;
};

/* It counts as clock does. */
ESHMEM_INLINE clock_t times(struct tms *__used) {
  clock_t __now = clock();
  if (__used) {
    __used->tms_utime = __now;
    __used->tms_stime = __used->tms_cutime = __used->tms_cstime = 0;
  }
  return __now;
}
