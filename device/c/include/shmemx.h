/* Extensions to OpenSHMEM. eshmem/extensions.h lists the routines. */
#pragma once
#include <shmem.h>

/* These mark a region for `eshmem run --profile`. They are probes 19 and 20, and no instructions. */
#define shmemx_profile_begin() __extension__({ __asm__ volatile(".4byte 0x0130600b"); })
#define shmemx_profile_end() __extension__({ __asm__ volatile(".4byte 0x0140600b"); })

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
