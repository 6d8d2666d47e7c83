/* The platform, its workgroups and its buffers, and what is said about them. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COLUMNS_OF_THE_MAP 64
#define HAL_VERSION 0x050d0705

REPLACEABLE e_platform_t e_platform;
REPLACEABLE int e_host_verbose;

static void say(const char *caller, const char *format, va_list values) {
    flockfile(stderr);
    fprintf(stderr, "%s: ", caller);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    funlockfile(stderr);
}

int eshmem_refuse(const char *caller, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(caller, format, values);
    va_end(values);
    return E_ERR;
}

void eshmem_log(int level, const char *caller, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (e_host_verbose >= level) say(caller, format, values);
    va_end(values);
}

e_hal_diag_t e_set_host_verbosity(e_hal_diag_t level) {
    e_hal_diag_t before = e_host_verbose;
    e_host_verbose = level;
    return before;
}

bool eshmem_is_initialized(const char *caller) {
    if (!e_platform.initialized) eshmem_refuse(caller, "call e_init first");
    return e_platform.initialized;
}

static bool fits(unsigned first, unsigned count, unsigned all) {
    return first < all && count >= 1 && count <= all - first;
}

static bool is_open(const e_epiphany_t *group) {
    return group && group->objtype == E_EPI_GROUP;
}

bool eshmem_has_cores(const char *caller, const e_epiphany_t *group, unsigned row, unsigned col, unsigned rows,
                      unsigned cols) {
    if (!eshmem_dram || !is_open(group)) {
        eshmem_refuse(caller, "the workgroup is not open; call e_open first");
    } else if (fits(row, rows, group->rows) && fits(col, cols, group->cols)) {
        return true;
    } else if (rows == 1 && cols == 1) {
        eshmem_refuse(caller, "a %ux%u workgroup has no core at row %d, column %d", group->rows, group->cols,
                      (int)row, (int)col);
    } else {
        eshmem_refuse(caller, "a %ux%u workgroup has no %ux%u cores at row %d, column %d", group->rows,
                      group->cols, rows, cols, (int)row, (int)col);
    }
    return false;
}

int e_init(const char *description_file) {
    static e_chip_t chip;
    static e_memseg_t dram = {E_EXT_MEM, DRAM_BASE, DRAM_BASE, DRAM_SIZE, E_RDWR};
    (void)description_file;
    if (eshmem_connect() != E_OK) return E_ERR;

    unsigned first = eshmem_chip.first_core, rows = eshmem_chip.rows, cols = eshmem_chip.cols;
    chip = (e_chip_t){
        .objtype = E_EPI_CHIP, .type = E_E16G301, .version = "E16G301", .arch = 3,
        .base_coreid = first, .row = first / COLUMNS_OF_THE_MAP, .col = first % COLUMNS_OF_THE_MAP,
        .rows = rows, .cols = cols, .num_cores = rows * cols,
        .sram_size = SRAM_SIZE, .regs_base = E_REG_R0, .regs_size = REGISTERS_SIZE,
        .ioregs_n = 0x002f0000, .ioregs_e = 0x083f0000, .ioregs_s = 0x0c2f0000, .ioregs_w = 0x080f0000,
    };
    e_platform = (e_platform_t){
        .objtype = E_EPI_PLATFORM, .type = E_PARALLELLA1601, .version = "PARALLELLA1601",
        .hal_ver = HAL_VERSION, .initialized = E_TRUE,
        .num_chips = 1, .chip = &chip, .num_emems = 1, .emem = &dram,
        .row = chip.row, .col = chip.col, .rows = rows, .cols = cols,
    };
    eshmem_log(H_D1, __func__, "%ux%u cores from %#x, %s", rows, cols, first,
               eshmem_chip.is_emulated ? "emulated" : "on this board");
    return E_OK;
}

int e_finalize(void) {
    if (!eshmem_is_initialized(__func__)) return E_ERR;
    e_platform.initialized = E_FALSE;
    return E_OK;
}

int e_get_platform_info(e_platform_t *platform) {
    if (!eshmem_is_initialized(__func__)) return E_ERR;
    if (!platform) return eshmem_refuse(__func__, "the platform is a null pointer");
    if (platform == &e_platform) return E_OK;
    *platform = e_platform;
    platform->chip = NULL;
    platform->emem = NULL;
    return E_OK;
}

static e_mmap_t window(unsigned id, unsigned offset, size_t size) {
    off_t address = id << CORE_ID_SHIFT | offset;
    return (e_mmap_t){.objtype = E_MAPPING, .phy_base = address, .page_base = address, .map_size = size};
}

int e_open(e_epiphany_t *group, unsigned row, unsigned col, unsigned rows, unsigned cols) {
    if (!group) return eshmem_refuse(__func__, "the workgroup is a null pointer");
    group->objtype = E_NULL;
    if (!eshmem_is_initialized(__func__)) return E_ERR;
    if (!fits(row, rows, e_platform.rows) || !fits(col, cols, e_platform.cols)) {
        return eshmem_refuse(__func__, "the %ux%u chip has no %ux%u cores at row %d, column %d", e_platform.rows,
                             e_platform.cols, rows, cols, (int)row, (int)col);
    }
    /* One block holds the cores, and then a pointer to each row of them. */
    e_core_t *cores = malloc(rows * cols * sizeof *cores + rows * sizeof cores);
    if (!cores) return eshmem_refuse(__func__, "the host is out of memory");
    row += e_platform.row;
    col += e_platform.col;
    *group = (e_epiphany_t){
        .objtype = E_EPI_GROUP, .type = E_E16G301, .num_cores = rows * cols,
        .base_coreid = row * COLUMNS_OF_THE_MAP + col, .row = row, .col = col, .rows = rows, .cols = cols,
        .core = (e_core_t **)(cores + rows * cols), .memfd = -1,
    };
    for (unsigned down = 0; down < rows; down++) {
        group->core[down] = cores + down * cols;
        for (unsigned across = 0; across < cols; across++) {
            unsigned id = group->base_coreid + down * COLUMNS_OF_THE_MAP + across;
            group->core[down][across] = (e_core_t){
                E_EPI_CORE, id, down, across, window(id, 0, SRAM_SIZE), window(id, E_REG_R0, REGISTERS_SIZE),
            };
        }
    }
    eshmem_log(H_D1, __func__, "%ux%u cores from %#x", rows, cols, group->base_coreid);
    return E_OK;
}

int e_close(e_epiphany_t *group) {
    if (!is_open(group)) return eshmem_refuse(__func__, "the workgroup is not open");
    free(group->core[0]);
    group->core = NULL;
    group->objtype = E_NULL;
    return E_OK;
}

int e_alloc(e_mem_t *buffer, off_t offset, size_t size) {
    if (!buffer) return eshmem_refuse(__func__, "the buffer is a null pointer");
    buffer->objtype = E_NULL;
    if (!eshmem_is_initialized(__func__)) return E_ERR;
    if (offset < 0 || offset > (off_t)DRAM_SIZE || size > DRAM_SIZE - (size_t)offset) {
        return eshmem_refuse(__func__, "%zu bytes at offset %#lx do not lie in the %u MiB of shared DRAM", size,
                             (long)offset, DRAM_SIZE >> 20);
    }
    /* The eSDK maps whole pages, and measures accesses against that larger size. */
    off_t in_page = offset % 4096, address = DRAM_BASE + offset;
    *buffer = (e_mem_t){
        .objtype = E_EXT_MEM, .phy_base = address, .page_base = address - in_page, .page_offset = in_page,
        .map_size = size + in_page, .ephy_base = address, .emap_size = size,
        .mapped_base = eshmem_dram + offset - in_page, .base = eshmem_dram + offset, .memfd = -1,
    };
    eshmem_log(H_D1, __func__, "%zu bytes at %#x", size, (unsigned)address);
    return E_OK;
}

int e_free(e_mem_t *buffer) {
    if (!buffer || (buffer->objtype != E_EXT_MEM && buffer->objtype != E_SHARED_MEM)) {
        return eshmem_refuse(__func__, "the buffer is not allocated");
    }
    /* A named one lasts until e_shm_release. */
    if (buffer->objtype == E_EXT_MEM) buffer->objtype = E_NULL;
    return E_OK;
}

unsigned e_get_num_from_coords(e_epiphany_t *group, unsigned row, unsigned col) {
    return eshmem_has_cores(__func__, group, row, col, 1, 1) ? row * group->cols + col : (unsigned)E_ERR;
}

void e_get_coords_from_num(e_epiphany_t *group, unsigned number, unsigned *row, unsigned *col) {
    bool is_known = eshmem_has_cores(__func__, group, 0, 0, 1, 1);
    if (row) *row = is_known ? number / group->cols : (unsigned)E_ERR;
    if (col) *col = is_known ? number % group->cols : (unsigned)E_ERR;
}

static e_bool_t lies_in(void *address, unsigned row, unsigned col, unsigned rows, unsigned cols) {
    uintptr_t id = (uintptr_t)address >> CORE_ID_SHIFT;
    return id / COLUMNS_OF_THE_MAP - row < rows && id % COLUMNS_OF_THE_MAP - col < cols;
}

e_bool_t e_is_addr_on_chip(void *address) {
    return lies_in(address, e_platform.row, e_platform.col, e_platform.rows, e_platform.cols);
}

e_bool_t e_is_addr_on_group(e_epiphany_t *group, void *address) {
    return is_open(group) && lies_in(address, group->row, group->col, group->rows, group->cols);
}

e_bool_t e_is_addr_in_emem(uintptr_t address) {
    return address - DRAM_BASE < DRAM_SIZE;
}
