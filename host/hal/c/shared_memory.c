/* Named buffers. Their table is the only record of them, and their memory follows it. */
#include "internal.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#define TABLE_OFFSET 0x01000000u
/* Of the table and the buffers together. */
#define AREA_SIZE 0x00400000u
#define MAGIC 0xabcdef00u

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

e_shmtable_t *e_shm_get_shmtable(void) {
    /* A board's DRAM may hold the table of a program that has gone. */
    static bool is_ours;
    if (!eshmem_is_initialized(__func__)) return NULL;
    e_shmtable_t *table = (e_shmtable_t *)(eshmem_dram + TABLE_OFFSET);
    if (!is_ours || table->magic != MAGIC) {
        memset(table, 0, sizeof *table);
        table->magic = MAGIC;
        table->initialized = is_ours = true;
        table->paddr_epi = table->paddr_cpu = DRAM_BASE + TABLE_OFFSET;
    }
    return table;
}

static e_shmseg_pvt_t *find(e_shmtable_t *table, const char *name) {
    for (e_shmseg_pvt_t *region = table->regions; region < table->regions + MAX_SHM_REGIONS; region++) {
        if (region->valid && !strncmp(region->shm_seg.name, name, sizeof region->shm_seg.name)) return region;
    }
    return NULL;
}

/* The lowest offset with room for `size` bytes, or 0. */
static uint64_t find_room(const e_shmtable_t *table, size_t size) {
    uint64_t offset = sizeof *table;
    for (int index = 0; index < MAX_SHM_REGIONS && size <= AREA_SIZE; index++) {
        const e_shmseg_t *taken = &table->regions[index].shm_seg;
        uint64_t end = (taken->offset + taken->size + 7) / 8 * 8;
        if (table->regions[index].valid && offset < end && taken->offset < offset + size) {
            offset = end;
            index = -1;
        }
    }
    return size <= AREA_SIZE && offset <= AREA_SIZE - size ? offset : 0;
}

static void attach(e_mem_t *buffer, e_shmtable_t *table, e_shmseg_pvt_t *region) {
    region->refcnt++;
    size_t offset = region->shm_seg.offset, size = region->shm_seg.size;
    *buffer = (e_mem_t){
        .objtype = E_SHARED_MEM, .phy_base = table->paddr_cpu, .ephy_base = table->paddr_epi, .page_offset = offset,
        .map_size = size, .emap_size = size, .mapped_base = table, .base = (char *)table + offset, .memfd = -1,
    };
}

/* These three give 0, or what errno is to be. */
static int allocate(e_shmtable_t *table, e_mem_t *buffer, const char *name, size_t size) {
    e_shmseg_pvt_t *region = table->regions;
    if (!buffer || size == 0 || strlen(name) >= sizeof region->shm_seg.name) return EINVAL;
    if (find(table, name)) return EEXIST;
    while (region < table->regions + MAX_SHM_REGIONS && region->valid) region++;
    uint64_t offset = find_room(table, size);
    if (region == table->regions + MAX_SHM_REGIONS || !offset) return ENOMEM;

    *region = (e_shmseg_pvt_t){{.size = size, .paddr_bits = table->paddr_epi + offset, .offset = offset}};
    region->shm_seg.addr = memset((char *)table + offset, 0, size);
    strcpy(region->shm_seg.name, name);
    attach(buffer, table, region);
    /* A kernel may be searching the table. */
    __atomic_store_n(&region->valid, 1, __ATOMIC_RELEASE);
    return 0;
}

static int attach_by_name(e_shmtable_t *table, e_mem_t *buffer, const char *name) {
    e_shmseg_pvt_t *region = find(table, name);
    if (!buffer) return EINVAL;
    if (region) attach(buffer, table, region);
    return region ? 0 : ENOENT;
}

static int release(e_shmtable_t *table, const char *name) {
    e_shmseg_pvt_t *region = find(table, name);
    if (region && --region->refcnt == 0) region->valid = 0;
    return region ? 0 : ENOENT;
}

/* Takes the lock, which `leave` frees. Without a name, there is nothing to do with the table. */
static e_shmtable_t *enter(const char *name) {
    pthread_mutex_lock(&lock);
    return name ? e_shm_get_shmtable() : NULL;
}

static int leave(int error) {
    pthread_mutex_unlock(&lock);
    if (error) errno = error;
    return error ? E_ERR : E_OK;
}

int e_shm_alloc(e_mem_t *buffer, const char *name, size_t size) {
    e_shmtable_t *table = enter(name);
    return leave(table ? allocate(table, buffer, name, size) : EINVAL);
}

int e_shm_attach(e_mem_t *buffer, const char *name) {
    e_shmtable_t *table = enter(name);
    return leave(table ? attach_by_name(table, buffer, name) : EINVAL);
}

int e_shm_release(const char *name) {
    e_shmtable_t *table = enter(name);
    return leave(table ? release(table, name) : EINVAL);
}
