/* OpenSHMEM 1.6 for the Epiphany. eshmem/routines.h lists the routines. */
#pragma once
#include <eshmem/constants.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A generic routine is an overload, in C as well, whose symbol is that of the typed routine. */
#define ESHMEM_ROUTINE(result, name, body, ...) result shmem_##name(__VA_ARGS__);
#define ESHMEM_OVERLOAD(result, generic, name, ...) \
  ESHMEM_GENERIC result shmem_##generic(__VA_ARGS__) __asm__("shmem_" #name);
#include <eshmem/routines.h>

/* The names from before version 1.2. */
void start_pes(int npes);
int _my_pe(void);
int _num_pes(void);
void *shmalloc(size_t size);
void *shmemalign(size_t alignment, size_t size);
void *shrealloc(void *ptr, size_t size);
void shfree(void *ptr);

#ifdef __cplusplus
}
#endif
