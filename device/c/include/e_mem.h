/* Copies to and from other memory. */
#pragma once
#include <e_common.h>
#include <e_coreid.h>
#include <sys/types.h>

ESHMEM_BEGIN_C

typedef enum { E_RD = 1, E_WR, E_RDWR } e_memtype_t;

/* A region of shared DRAM, from e_shm_attach. */
typedef struct ALIGN(8) {
  e_objtype_t objtype;
  off_t phy_base;  /* Its address for the host, */
  off_t ephy_base; /* and for the cores. */
  size_t size;
  e_memtype_t type;
} e_memseg_t;

/* With &e_group_config as `remote`, the far end is an address on the core in that row and column.
 * With &e_emem_config or a region, it is an offset. Both return its global address. */
void *e_read(const void *remote, void *to, unsigned row, unsigned column, const void *from,
             size_t bytes);
void *e_write(const void *remote, const void *from, unsigned row, unsigned column, void *to,
              size_t bytes);

ESHMEM_END_C
