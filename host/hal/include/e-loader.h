/* e-loader, as eshmem provides it. A kernel is an ELF file or S-records, from eshmem or from GCC. */
#ifndef ESHMEM_E_LOADER_H
#define ESHMEM_E_LOADER_H

#include "e-hal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { L_D0 = 0, L_D1 = 1, L_D2 = 2, L_D3 = 3, L_D4 = 40 } e_loader_diag_t;

/* Loading resets each core, clears its SRAM, and tells the kernel its place in `group`. With
 * `start`, the cores start once all of them are loaded. */
int e_load(const char *kernel, e_epiphany_t *group, unsigned row, unsigned col, e_bool_t start);
int e_load_group(const char *kernel, e_epiphany_t *group, unsigned row, unsigned col, unsigned rows,
                 unsigned cols, e_bool_t start);

/* Sets e-hal's level too, and gives the loader's level before. */
e_loader_diag_t e_set_loader_verbosity(e_loader_diag_t level);

#ifdef __cplusplus
}
#endif

#endif
