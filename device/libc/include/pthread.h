/* A PE has one thread. Locks always succeed, and starting a thread is an error when compiling. */
#pragma once
#include <eshmem/linkage.h>
#include <sched.h>
#include <time.h>

typedef unsigned int pthread_t;
typedef int pthread_attr_t, pthread_mutex_t, pthread_mutexattr_t, pthread_cond_t;
typedef int pthread_barrier_t, pthread_barrierattr_t;

#define PTHREAD_MUTEX_INITIALIZER 0
#define PTHREAD_COND_INITIALIZER 0

#define ESHMEM_NEEDS_THREADS \
  __attribute__((__unavailable__("a PE has one thread: use more PEs in place of threads")))
ESHMEM_NEEDS_THREADS int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
ESHMEM_NEEDS_THREADS int pthread_join(pthread_t, void **);
ESHMEM_NEEDS_THREADS int pthread_barrier_init(pthread_barrier_t *, const pthread_barrierattr_t *, unsigned);
ESHMEM_NEEDS_THREADS int pthread_barrier_wait(pthread_barrier_t *);
ESHMEM_NEEDS_THREADS int pthread_cond_wait(pthread_cond_t *, pthread_mutex_t *);

ESHMEM_INLINE pthread_t pthread_self(void) { return 1; }
ESHMEM_INLINE int pthread_mutex_lock(pthread_mutex_t *__lock) { return (void)__lock, 0; }
ESHMEM_INLINE int pthread_mutex_unlock(pthread_mutex_t *__lock) { return (void)__lock, 0; }
ESHMEM_INLINE int pthread_mutex_destroy(pthread_mutex_t *__lock) { return (void)__lock, 0; }
ESHMEM_INLINE int pthread_mutex_init(pthread_mutex_t *__lock, const pthread_mutexattr_t *__kind) {
  return (void)__lock, (void)__kind, 0;
}
