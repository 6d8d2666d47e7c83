/* A PE has one thread, so OpenMP's pragmas are ignored and every parallel region runs once. */
#pragma once
#include <time.h>

ESHMEM_INLINE int omp_get_thread_num(void) { return 0; }
ESHMEM_INLINE int omp_get_num_threads(void) { return 1; }
ESHMEM_INLINE int omp_get_max_threads(void) { return 1; }
ESHMEM_INLINE int omp_get_num_procs(void) { return 1; }
ESHMEM_INLINE void omp_set_num_threads(int __count) { (void)__count; }

ESHMEM_INLINE double omp_get_wtime(void) {
  struct timespec __now;
  clock_gettime(CLOCK_MONOTONIC, &__now);
  return __now.tv_sec + __now.tv_nsec * 1e-9;
}
