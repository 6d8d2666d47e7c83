/* Mutexes, and a barrier for the whole workgroup. Both must start as zeros, as statics do. */
#pragma once
#include <e_types.h>

ESHMEM_BEGIN_C

typedef int e_mutex_t, e_mutexattr_t;
typedef char e_barrier_t;

#define MUTEX_NULL 0
#define MUTEXATTR_NULL 0
#define MUTEXATTR_DEFAULT 0

/* Each works on the copy of the mutex that the core in this row and column has. */
void e_mutex_init(unsigned row, unsigned column, volatile e_mutex_t *mutex, e_mutexattr_t *unused);
void e_mutex_lock(unsigned row, unsigned column, volatile e_mutex_t *mutex);
/* Returns 0 once the caller holds it, and else the holder's id. */
unsigned e_mutex_trylock(unsigned row, unsigned column, volatile e_mutex_t *mutex);
void e_mutex_unlock(unsigned row, unsigned column, volatile e_mutex_t *mutex);

/* Both arrays have an element for each core. `targets` holds pointers to e_barrier_t, which some
 * releases of the eSDK declare volatile and some do not. */
void e_barrier_init(volatile e_barrier_t *flags, volatile void *targets);
void e_barrier(volatile e_barrier_t *flags, volatile void *targets);

ESHMEM_END_C
