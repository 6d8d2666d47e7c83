/* The constants and structures of e-hal. Their names and values are the eSDK's. */
#ifndef ESHMEM_E_HAL_TYPES_H
#define ESHMEM_E_HAL_TYPES_H

#include <semaphore.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum { E_FALSE, E_TRUE } e_bool_t;
typedef enum { E_OK = 0, E_ERR = -1, E_WARN = -2 } e_return_stat_t;
typedef enum { H_D0, H_D1, H_D2, H_D3, H_D4 } e_hal_diag_t;
typedef enum { E_SYNC = 0, E_USER_INT = 9 } e_signal_t;
typedef enum { E_RD = 1, E_WR, E_RDWR } e_memtype_t;
typedef enum { E_E16G301, E_E64G401, E_ESIM } e_chiptype_t;
typedef unsigned e_coreid_t;

typedef enum {
    E_GENERIC, E_EMEK301, E_EMEK401, E_ZEDBOARD1601, E_ZEDBOARD6401, E_PARALLELLA1601,
    E_PARALLELLA6401, E_PARALLELLASIM
} e_platformtype_t;

/* The first field of each structure says what it is. */
typedef enum {
    E_NULL, E_EPI_PLATFORM, E_EPI_CHIP, E_EPI_GROUP, E_EPI_CORE, E_EXT_MEM, E_MAPPING, E_SHARED_MEM
} e_objtype_t;

/* Registers, by their addresses in a core. */
typedef enum {
    E_REG_R0 = 0xf0000, E_REG_R1 = 0xf0004, E_REG_R2 = 0xf0008, E_REG_R3 = 0xf000c,
    E_REG_R4 = 0xf0010, E_REG_R5 = 0xf0014, E_REG_R6 = 0xf0018, E_REG_R7 = 0xf001c,
    E_REG_R8 = 0xf0020, E_REG_R9 = 0xf0024, E_REG_R10 = 0xf0028, E_REG_R11 = 0xf002c,
    E_REG_R12 = 0xf0030, E_REG_R13 = 0xf0034, E_REG_R14 = 0xf0038, E_REG_R15 = 0xf003c,
    E_REG_R16 = 0xf0040, E_REG_R17 = 0xf0044, E_REG_R18 = 0xf0048, E_REG_R19 = 0xf004c,
    E_REG_R20 = 0xf0050, E_REG_R21 = 0xf0054, E_REG_R22 = 0xf0058, E_REG_R23 = 0xf005c,
    E_REG_R24 = 0xf0060, E_REG_R25 = 0xf0064, E_REG_R26 = 0xf0068, E_REG_R27 = 0xf006c,
    E_REG_R28 = 0xf0070, E_REG_R29 = 0xf0074, E_REG_R30 = 0xf0078, E_REG_R31 = 0xf007c,
    E_REG_R32 = 0xf0080, E_REG_R33 = 0xf0084, E_REG_R34 = 0xf0088, E_REG_R35 = 0xf008c,
    E_REG_R36 = 0xf0090, E_REG_R37 = 0xf0094, E_REG_R38 = 0xf0098, E_REG_R39 = 0xf009c,
    E_REG_R40 = 0xf00a0, E_REG_R41 = 0xf00a4, E_REG_R42 = 0xf00a8, E_REG_R43 = 0xf00ac,
    E_REG_R44 = 0xf00b0, E_REG_R45 = 0xf00b4, E_REG_R46 = 0xf00b8, E_REG_R47 = 0xf00bc,
    E_REG_R48 = 0xf00c0, E_REG_R49 = 0xf00c4, E_REG_R50 = 0xf00c8, E_REG_R51 = 0xf00cc,
    E_REG_R52 = 0xf00d0, E_REG_R53 = 0xf00d4, E_REG_R54 = 0xf00d8, E_REG_R55 = 0xf00dc,
    E_REG_R56 = 0xf00e0, E_REG_R57 = 0xf00e4, E_REG_R58 = 0xf00e8, E_REG_R59 = 0xf00ec,
    E_REG_R60 = 0xf00f0, E_REG_R61 = 0xf00f4, E_REG_R62 = 0xf00f8, E_REG_R63 = 0xf00fc
} e_gp_reg_id_t;

typedef enum {
    E_REG_CONFIG = 0xf0400, E_REG_STATUS = 0xf0404, E_REG_PC = 0xf0408, E_REG_DEBUGSTATUS = 0xf040c,
    E_REG_LC = 0xf0414, E_REG_LS = 0xf0418, E_REG_LE = 0xf041c,
    E_REG_IRET = 0xf0420, E_REG_IMASK = 0xf0424, E_REG_ILAT = 0xf0428, E_REG_ILATST = 0xf042c,
    E_REG_ILATCL = 0xf0430, E_REG_IPEND = 0xf0434,
    E_REG_CTIMER0 = 0xf0438, E_REG_CTIMER1 = 0xf043c, E_REG_FSTATUS = 0xf0440, E_REG_DEBUGCMD = 0xf0448,

    E_REG_DMA0CONFIG = 0xf0500, E_REG_DMA0STRIDE = 0xf0504, E_REG_DMA0COUNT = 0xf0508,
    E_REG_DMA0SRCADDR = 0xf050c, E_REG_DMA0DSTADDR = 0xf0510, E_REG_DMA0AUTODMA0 = 0xf0514,
    E_REG_DMA0AUTODMA1 = 0xf0518, E_REG_DMA0STATUS = 0xf051c,
    E_REG_DMA1CONFIG = 0xf0520, E_REG_DMA1STRIDE = 0xf0524, E_REG_DMA1COUNT = 0xf0528,
    E_REG_DMA1SRCADDR = 0xf052c, E_REG_DMA1DSTADDR = 0xf0530, E_REG_DMA1AUTODMA0 = 0xf0534,
    E_REG_DMA1AUTODMA1 = 0xf0538, E_REG_DMA1STATUS = 0xf053c,

    E_REG_MEMSTATUS = 0xf0604, E_REG_MEMPROTECT = 0xf0608,
    E_REG_MESHCONFIG = 0xf0700, E_REG_COREID = 0xf0704, E_REG_MULTICAST = 0xf0708,
    E_REG_RESETCORE = 0xf070c, E_REG_CMESHROUTE = 0xf0710, E_REG_XMESHROUTE = 0xf0714,
    E_REG_RMESHROUTE = 0xf0718
} e_core_reg_id_t;

/* Those of the links, which the emulator does not have. */
typedef enum {
    E_REG_LINKCFG = 0xf0300, E_REG_LINKTXCFG = 0xf0304, E_REG_LINKRXCFG = 0xf0308,
    E_REG_GPIOCFG = 0xf030c, E_REG_FLAGCFG = 0xf0318, E_REG_SYNC = 0xf031c, E_REG_HALT = 0xf0320,
    E_REG_RESET = 0xf0324, E_REG_LINKDEBUG = 0xf0328
} e_chip_regs_t;

typedef struct {
    e_objtype_t objtype;
    e_chiptype_t type;
    char version[32];
    unsigned arch;
    unsigned base_coreid, row, col; /* of its first core, in the whole address map */
    unsigned rows, cols, num_cores;
    unsigned sram_base, sram_size, regs_base, regs_size; /* within each core */
    off_t ioregs_n, ioregs_e, ioregs_s, ioregs_w;
} e_chip_t;

/* Shared DRAM. */
typedef struct {
    e_objtype_t objtype;
    off_t phy_base, ephy_base; /* for the host, and for the cores */
    size_t size;
    e_memtype_t type;
} e_memseg_t;

/* e_get_platform_info leaves `chip` and `emem` null. The library's own `e_platform` has them. */
typedef struct {
    e_objtype_t objtype;
    e_platformtype_t type;
    char version[32];
    unsigned hal_ver;
    int initialized;
    int num_chips;
    e_chip_t *chip;
    unsigned row, col, rows, cols;
    int num_emems;
    e_memseg_t *emem;
} e_platform_t;

/* A core's SRAM or registers. The two pointers are null: use e_read and e_write. */
typedef struct {
    e_objtype_t objtype;
    off_t phy_base, page_base, page_offset;
    size_t map_size;
    void *mapped_base, *base;
} e_mmap_t;

typedef struct {
    e_objtype_t objtype;
    unsigned id, row, col;
    e_mmap_t mems, regs;
} e_core_t;

/* A workgroup. */
typedef struct e_epiphany_t {
    e_objtype_t objtype;
    e_chiptype_t type;
    unsigned num_cores;
    unsigned base_coreid, row, col; /* of its first core, in the whole address map */
    unsigned rows, cols;
    e_core_t **core; /* by row, and then by column */
    int memfd;
    void *priv;
} e_epiphany_t;

/* A buffer in shared DRAM. */
typedef struct e_mem_t {
    e_objtype_t objtype;
    off_t phy_base, page_base, page_offset;
    size_t map_size;
    off_t ephy_base; /* its address for the cores; for a named one, add `page_offset` */
    size_t emap_size;
    void *mapped_base;
    void *base; /* its first byte, for the host */
    int memfd;
    void *priv;
} e_mem_t;

/* What the loader tells a kernel. */
#define SIZEOF_IVT 0x28

typedef struct {
    e_objtype_t objtype;
    e_chiptype_t chiptype;
    e_coreid_t group_id;
    unsigned group_row, group_col, group_rows, group_cols, core_row, core_col, alignment_padding;
} e_group_config_t;

typedef struct {
    e_objtype_t objtype;
    unsigned base;
} e_emem_config_t;

/* The table of named buffers, at 0x8f000000. Kernels read it, so it is alike on every host. */
#define MAX_SHM_REGIONS 64
#define ALIGN(bytes) __attribute__((aligned(bytes)))

typedef struct ALIGN(8) e_shmseg {
    __extension__ union { void *addr; uint64_t addr_bits; };
    char name[256];
    uint64_t size;
    __extension__ union { void *paddr; uint64_t paddr_bits; }; /* for the cores */
    uint64_t offset; /* from the table */
} e_shmseg_t;

typedef struct ALIGN(8) e_shmseg_pvt {
    e_shmseg_t shm_seg;
    uint32_t refcnt, valid;
} e_shmseg_pvt_t;

typedef struct ALIGN(8) e_shmtable {
    uint32_t magic, initialized;
    e_shmseg_pvt_t regions[MAX_SHM_REGIONS];
    uint64_t free_space, next_free_offset;
    uint64_t paddr_epi, paddr_cpu; /* the table's address for the cores, and for the host */
    __extension__ union { uint8_t *heap; uint64_t heap_bits; };
    __extension__ union { void *lock; uint64_t lock_bits; };
} e_shmtable_t;

#endif
