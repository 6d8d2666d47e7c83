/* Extensions to OpenSHMEM. eshmem/extensions.h lists the routines. */
#pragma once
#include <shmem.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ESHMEM_ROUTINE(result, name, body, ...) result shmemx_##name(__VA_ARGS__);
#define ESHMEM_OVERLOAD(result, generic, name, ...) \
  ESHMEM_GENERIC result shmemx_##generic(__VA_ARGS__) __asm__("shmemx_" #name);
#include <eshmem/extensions.h>

#ifdef __cplusplus
}
#endif
