/* Regions of shared DRAM that the host has named with e_shm_alloc. */
#pragma once
#include <e_mem.h>
#include <stdint.h>

ESHMEM_BEGIN_C

#define MAX_SHM_REGIONS 64

/* The host's table of regions. Each of the host's pointers has eight bytes to itself. */
typedef struct e_shmseg {
  void *addr ALIGN(8);
  char name[256] ALIGN(8);
  uint64_t size;
  void *paddr;
  uint64_t offset;
} e_shmseg_t;

typedef struct e_shmseg_pvt {
  e_shmseg_t shm_seg;
  uint32_t refcnt, valid;
} e_shmseg_pvt_t;

typedef struct e_shmtable {
  uint32_t magic, initialized;
  e_shmseg_pvt_t regions[MAX_SHM_REGIONS];
  uint64_t free_space, next_free_offset, paddr_epi, paddr_cpu;
  uint8_t *heap;
  void *lock ALIGN(8);
} e_shmtable_t;

/* Both return E_ERR if no region has the name. */
int e_shm_attach(e_memseg_t *region, const char *name);
int e_shm_release(const char *name);

ESHMEM_END_C
