/* e-hal, as eshmem provides it: how a host program reaches the emulator or a board.
 *
 * Unless a comment says otherwise, a function gives E_OK, or says why not on standard error and gives
 * E_ERR. A core's row and column are counted from the corner of its workgroup. */
#ifndef ESHMEM_E_HAL_H
#define ESHMEM_E_HAL_H

#include "e-hal-types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The platform. The chip describes itself, so a description file is not read. Cores go on running
 * after e_finalize, until the program exits. */
int e_init(const char *description_file);
int e_get_platform_info(e_platform_t *platform);
int e_finalize(void);

/* A workgroup, at a row and column of the chip. */
int e_open(e_epiphany_t *group, unsigned row, unsigned col, unsigned rows, unsigned cols);
int e_close(e_epiphany_t *group);

/* A buffer at an offset in shared DRAM. Nothing is reserved or cleared, so buffers can overlap. */
int e_alloc(e_mem_t *buffer, off_t offset, size_t size);
int e_free(e_mem_t *buffer);

/* These give the count of bytes moved. `device` is a workgroup, or a buffer, which needs no row and
 * column. At a register's address they move one word. */
ssize_t e_read(void *device, unsigned row, unsigned col, off_t from, void *to, size_t size);
ssize_t e_write(void *device, unsigned row, unsigned col, off_t to, const void *from, size_t size);

/* A reset stops cores, and leaves memory as it is. */
#define e_reset e_reset_system
int e_reset_system(void);
int e_reset_chip(void);
int e_reset_group(e_epiphany_t *group);
int e_reset_core(e_epiphany_t *group, unsigned row, unsigned col);

int e_start(e_epiphany_t *group, unsigned row, unsigned col);
int e_start_group(e_epiphany_t *group);
/* Raises the user interrupt. */
int e_signal(e_epiphany_t *group, unsigned row, unsigned col);
int e_halt(e_epiphany_t *group, unsigned row, unsigned col);
int e_resume(e_epiphany_t *group, unsigned row, unsigned col);

/* Named buffers, which kernels can look up. A region lasts until it has been released once for its
 * allocation and once for each attachment. A failure sets errno and prints nothing: EEXIST, ENOMEM,
 * ENOENT or EINVAL. */
int e_shm_alloc(e_mem_t *buffer, const char *name, size_t size);
int e_shm_attach(e_mem_t *buffer, const char *name);
int e_shm_release(const char *name);
e_shmtable_t *e_shm_get_shmtable(void);

/* A workgroup's cores are numbered row by row. */
unsigned e_get_num_from_coords(e_epiphany_t *group, unsigned row, unsigned col);
void e_get_coords_from_num(e_epiphany_t *group, unsigned number, unsigned *row, unsigned *col);

/* Where a global address, as the cores use it, leads. */
e_bool_t e_is_addr_on_chip(void *address);
e_bool_t e_is_addr_on_group(e_epiphany_t *group, void *address);
e_bool_t e_is_addr_in_emem(uintptr_t address);

/* From H_D1 up, calls are listed on standard error, and from H_D2 up transfers too. It gives the
 * level before. */
e_hal_diag_t e_set_host_verbosity(e_hal_diag_t level);

/* The eSDK calls these internal, and programs use them all the same. A read of a word gives it. */
int ee_read_word(e_epiphany_t *group, unsigned row, unsigned col, off_t from);
ssize_t ee_write_word(e_epiphany_t *group, unsigned row, unsigned col, off_t to, int word);
int ee_read_reg(e_epiphany_t *group, unsigned row, unsigned col, off_t from);
ssize_t ee_write_reg(e_epiphany_t *group, unsigned row, unsigned col, off_t to, int word);
ssize_t ee_read_buf(e_epiphany_t *group, unsigned row, unsigned col, off_t from, void *to, size_t size);
ssize_t ee_write_buf(e_epiphany_t *group, unsigned row, unsigned col, off_t to, const void *from, size_t size);
int ee_mread_word(e_mem_t *buffer, off_t from);
ssize_t ee_mwrite_word(e_mem_t *buffer, off_t to, int word);
ssize_t ee_mread_buf(e_mem_t *buffer, off_t from, void *to, size_t size);
ssize_t ee_mwrite_buf(e_mem_t *buffer, off_t to, const void *from, size_t size);
int ee_reset_core(e_epiphany_t *group, unsigned row, unsigned col);
int ee_soft_reset_core(e_epiphany_t *group, unsigned row, unsigned col);

#ifdef __cplusplus
}
#endif

#include "e-loader.h"

#endif
