/* Loading, starting, stopping and resetting cores. */
#include "internal.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Asks for something to be done to a rectangle of a workgroup's cores. */
static int ask_for_cores(const char *caller, enum kind kind, e_epiphany_t *group, unsigned row, unsigned col,
                         unsigned rows, unsigned cols) {
    if (!eshmem_has_cores(caller, group, row, col, rows, cols)) return E_ERR;
    eshmem_log(H_D1, caller, "%ux%u cores from %#x", rows, cols, group->core[row][col].id);
    struct request request = {kind, {group->row - e_platform.row + row, group->col - e_platform.col + col, rows, cols}};
    return eshmem_ask(caller, request, NULL, NULL, 0);
}

static int ask_for_group(const char *caller, enum kind kind, e_epiphany_t *group) {
    return ask_for_cores(caller, kind, group, 0, 0, group ? group->rows : 0, group ? group->cols : 0);
}

static int set_register(const char *caller, e_epiphany_t *group, unsigned row, unsigned col, off_t to, int word) {
    if (!eshmem_has_cores(caller, group, row, col, 1, 1)) return E_ERR;
    eshmem_log(H_D1, caller, "core %#x", group->core[row][col].id);
    return ee_write_reg(group, row, col, to, word) < 0 ? E_ERR : E_OK;
}

static int load(const char *caller, const char *kernel, e_epiphany_t *group, unsigned row, unsigned col,
                unsigned rows, unsigned cols, e_bool_t start) {
    if (!eshmem_has_cores(caller, group, row, col, rows, cols)) return E_ERR;
    if (!kernel) return eshmem_refuse(caller, "the file's name is a null pointer");
    /* The program may have changed its folder since the server started. */
    char path[PATH_MAX];
    if (!realpath(kernel, path)) return eshmem_refuse(caller, "cannot read %s: %s", kernel, strerror(errno));
    eshmem_log(H_D1, caller, "%s into %ux%u cores from %#x", kernel, rows, cols, group->core[row][col].id);
    struct request request = {
        LOAD,
        {group->row - e_platform.row, group->col - e_platform.col, group->rows, group->cols, row, col, rows, cols},
        strlen(path),
    };
    if (eshmem_ask(caller, request, path, NULL, 0)) return E_ERR;
    return start ? ask_for_cores(caller, START, group, row, col, rows, cols) : E_OK;
}

int e_load(const char *kernel, e_epiphany_t *group, unsigned row, unsigned col, e_bool_t start) {
    return load(__func__, kernel, group, row, col, 1, 1, start);
}

int e_load_group(const char *kernel, e_epiphany_t *group, unsigned row, unsigned col, unsigned rows, unsigned cols,
                 e_bool_t start) {
    return load(__func__, kernel, group, row, col, rows, cols, start);
}

e_loader_diag_t e_set_loader_verbosity(e_loader_diag_t level) {
    static e_loader_diag_t current;
    e_loader_diag_t before = current;
    current = level;
    e_set_host_verbosity((e_hal_diag_t)level);
    return before;
}

int e_start(e_epiphany_t *group, unsigned row, unsigned col) {
    return ask_for_cores(__func__, START, group, row, col, 1, 1);
}

int e_start_group(e_epiphany_t *group) {
    return ask_for_group(__func__, START, group);
}

int e_signal(e_epiphany_t *group, unsigned row, unsigned col) {
    return set_register(__func__, group, row, col, E_REG_ILATST, 1 << E_USER_INT);
}

int e_halt(e_epiphany_t *group, unsigned row, unsigned col) {
    return set_register(__func__, group, row, col, E_REG_DEBUGCMD, 1);
}

int e_resume(e_epiphany_t *group, unsigned row, unsigned col) {
    return set_register(__func__, group, row, col, E_REG_DEBUGCMD, 0);
}

int e_reset_system(void) {
    if (!eshmem_is_initialized(__func__)) return E_ERR;
    eshmem_log(H_D1, __func__, "all cores");
    return eshmem_ask(__func__, (struct request){RESET_CHIP}, NULL, NULL, 0);
}

/* The eSDK's does nothing either. */
int e_reset_chip(void) {
    return eshmem_is_initialized(__func__) ? E_OK : E_ERR;
}

int e_reset_group(e_epiphany_t *group) {
    return ask_for_group(__func__, RESET_CORES, group);
}

int e_reset_core(e_epiphany_t *group, unsigned row, unsigned col) {
    return ask_for_cores(__func__, RESET_CORES, group, row, col, 1, 1);
}

int ee_reset_core(e_epiphany_t *group, unsigned row, unsigned col) {
    return e_reset_core(group, row, col);
}

int ee_soft_reset_core(e_epiphany_t *group, unsigned row, unsigned col) {
    return e_reset_core(group, row, col);
}
