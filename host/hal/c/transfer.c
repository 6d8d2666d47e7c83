/* Reads and writes of SRAM, registers and shared DRAM. */
#include "internal.h"

#include <string.h>

#define WORD sizeof(uint32_t)

static bool lies_within(off_t offset, size_t size, size_t limit) {
    return offset >= 0 && (size_t)offset <= limit && size <= limit - offset;
}

/* The global address of an access, or 0 if it is refused. */
static uint32_t in_core(const char *caller, e_epiphany_t *group, unsigned row, unsigned col, off_t offset,
                        size_t size) {
    if (!eshmem_has_cores(caller, group, row, col, 1, 1)) return 0;
    bool is_register = lies_within(offset - E_REG_R0, WORD, REGISTERS_SIZE) && offset % WORD == 0;
    if (is_register || lies_within(offset, size, SRAM_SIZE)) return group->core[row][col].id << CORE_ID_SHIFT | offset;
    eshmem_refuse(caller, "%zu bytes at %#lx are neither in a core's 32 KiB of SRAM nor a register", size,
                  (long)offset);
    return 0;
}

static uint32_t in_buffer(const char *caller, e_mem_t *buffer, off_t offset, size_t size) {
    size_t start = (char *)buffer->base - eshmem_dram;
    if (lies_within(offset, size, buffer->map_size) && lies_within(start + offset, size, DRAM_SIZE)) {
        return DRAM_BASE + start + offset;
    }
    eshmem_refuse(caller, "%zu bytes at offset %#lx do not lie in the buffer, which has %zu", size, (long)offset,
                  buffer->emap_size);
    return 0;
}

static ssize_t transfer(const char *caller, enum kind kind, void *device, unsigned row, unsigned col, off_t offset,
                        void *bytes, size_t size) {
    e_objtype_t type = device && eshmem_dram ? *(e_objtype_t *)device : E_NULL;
    bool is_buffer = type == E_EXT_MEM || type == E_SHARED_MEM;
    if (!is_buffer && type != E_EPI_GROUP) {
        return eshmem_refuse(caller, "the device is neither an open workgroup nor an allocated buffer");
    }
    uint32_t address =
        is_buffer ? in_buffer(caller, device, offset, size) : in_core(caller, device, row, col, offset, size);
    if (!address) return E_ERR;
    if (!bytes && size > 0) return eshmem_refuse(caller, "the data is a null pointer");
    eshmem_log(H_D2, caller, "%zu bytes at %#x", size, address);

    /* A register moves as a whole word, whatever the size. */
    uint32_t word = 0;
    bool is_register = !is_buffer && offset >= E_REG_R0;
    size_t shared = is_register && size > 0 ? (size < WORD ? size : WORD) : 0, moved = is_register ? WORD : size;
    void *data = is_register ? &word : bytes;
    if (size == 0) return 0;
    if (kind == WRITE) {
        memcpy(&word, bytes, shared);
        if (eshmem_ask(caller, (struct request){WRITE, {address}, moved}, data, NULL, 0)) return E_ERR;
    } else {
        if (eshmem_ask(caller, (struct request){READ, {address, moved}}, NULL, data, moved)) return E_ERR;
        memcpy(bytes, &word, shared);
    }
    return moved;
}

ssize_t e_read(void *device, unsigned row, unsigned col, off_t from, void *to, size_t size) {
    return transfer(__func__, READ, device, row, col, from, to, size);
}

ssize_t e_write(void *device, unsigned row, unsigned col, off_t to, const void *from, size_t size) {
    return transfer(__func__, WRITE, device, row, col, to, (void *)from, size);
}

ssize_t ee_read_buf(e_epiphany_t *group, unsigned row, unsigned col, off_t from, void *to, size_t size) {
    return e_read(group, row, col, from, to, size);
}

ssize_t ee_write_buf(e_epiphany_t *group, unsigned row, unsigned col, off_t to, const void *from, size_t size) {
    return e_write(group, row, col, to, from, size);
}

ssize_t ee_mread_buf(e_mem_t *buffer, off_t from, void *to, size_t size) {
    return e_read(buffer, 0, 0, from, to, size);
}

ssize_t ee_mwrite_buf(e_mem_t *buffer, off_t to, const void *from, size_t size) {
    return e_write(buffer, 0, 0, to, from, size);
}

static int read_word(void *device, unsigned row, unsigned col, off_t from) {
    int word = E_ERR;
    e_read(device, row, col, from, &word, sizeof word);
    return word;
}

int ee_read_word(e_epiphany_t *group, unsigned row, unsigned col, off_t from) {
    return read_word(group, row, col, from);
}

ssize_t ee_write_word(e_epiphany_t *group, unsigned row, unsigned col, off_t to, int word) {
    return e_write(group, row, col, to, &word, sizeof word);
}

int ee_mread_word(e_mem_t *buffer, off_t from) {
    return read_word(buffer, 0, 0, from);
}

ssize_t ee_mwrite_word(e_mem_t *buffer, off_t to, int word) {
    return e_write(buffer, 0, 0, to, &word, sizeof word);
}

/* These two also take a register's offset from r0. */
int ee_read_reg(e_epiphany_t *group, unsigned row, unsigned col, off_t from) {
    return ee_read_word(group, row, col, from | E_REG_R0);
}

ssize_t ee_write_reg(e_epiphany_t *group, unsigned row, unsigned col, off_t to, int word) {
    return ee_write_word(group, row, col, to | E_REG_R0, word);
}
