/* The profiling interface: a program may define any shmem_ routine, and reach ours as pshmem_. */
#pragma once
#include <shmem.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ESHMEM_ROUTINE(result, name, body, ...) result pshmem_##name(__VA_ARGS__);
#define ESHMEM_OVERLOAD(result, generic, name, ...) \
  ESHMEM_GENERIC result pshmem_##generic(__VA_ARGS__) __asm__("pshmem_" #name);
#include <eshmem/routines.h>

#ifdef __cplusplus
}
#endif
