/* What the library's files share. `src/protocol.rs` is the other side of the requests. */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>

#include "e-hal.h"

#define PROTOCOL_VERSION 1
#define DRAM_BASE 0x8e000000u
#define DRAM_SIZE 0x02000000u
#define SRAM_SIZE 0x8000u
#define REGISTERS_SIZE 0x800u
#define CORE_ID_SHIFT 20
#define NANOSECONDS 1000000000

/* A program's own definition takes the place of one marked so, as with the eSDK's shared libraries. */
#define REPLACEABLE __attribute__((weak))

enum kind { HELLO, READ, WRITE, LOAD, START, RESET_CORES, RESET_CHIP, SLEEP, CLOCK, END };

struct request {
    uint32_t kind;
    uint32_t operands[8];
    uint32_t length;
};

struct reply {
    uint64_t emulated, unasked; /* nanoseconds */
    int32_t verdict;
    uint32_t length;
};

/* A verdict from here up is an exit status. */
#define EXIT_VERDICT 256

struct chip {
    uint32_t rows, cols, first_core, is_emulated, dram_offset;
};

/* Known once the server is there. */
extern struct chip eshmem_chip;
extern char *eshmem_dram;

extern e_platform_t e_platform;
extern int e_host_verbose;

/* Starts the server, unless it is there. */
int eshmem_connect(void);
/* Whether this thread can make a request now. */
bool eshmem_can_ask(void);
/* Sends `request` with its `bytes`, and leaves up to `room` bytes of the reply in `answer`. */
int eshmem_ask(const char *caller, struct request request, const void *bytes, void *answer, size_t room);

/* The system's monotonic clock, and what to add to its clocks to have the program's. */
int64_t eshmem_real_time(void);
void eshmem_note_call(int64_t began, const struct reply *reply, bool is_sleep);

/* Says what is wrong, and gives E_ERR. */
__attribute__((format(printf, 2, 3))) int eshmem_refuse(const char *caller, const char *format, ...);
__attribute__((format(printf, 3, 4))) void eshmem_log(int level, const char *caller, const char *format, ...);

/* These say what is wrong, if anything is. */
bool eshmem_is_initialized(const char *caller);
bool eshmem_has_cores(const char *caller, const e_epiphany_t *group, unsigned row, unsigned col, unsigned rows,
                      unsigned cols);
