/* A log of events, timed by E_CTIMER_1, in the region that the host has named "trace_buffer". */
#pragma once
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C

#define TRACE_FILE_MAGIC 0xE3ACE

/* An event's word has its severity, its kind, a place in the source, the core's id and a byte. */
#define T_SEVERITY_ERROR 0x00000000u
#define T_SEVERITY_WARNING 0x40000000u
#define T_SEVERITY_NOTICE 0x80000000u
#define T_SEVERITY_DEBUG 0xC0000000u

#define T_EVENT_PROGRAM_START 0x00000000
#define T_EVENT_PROGRAM_STOP 0x01000000
#define T_EVENT_PROCESSING_START 0x02000000
#define T_EVENT_PROCESSING_STOP 0x03000000
#define T_EVENT_WRITE_START 0x04000000
#define T_EVENT_WRITE_STOP 0x05000000
#define T_EVENT_READ_START 0x06000000
#define T_EVENT_READ_STOP 0x07000000
#define T_EVENT_USER1_START 0x08000000
#define T_EVENT_USER1_END 0x09000000
#define T_EVENT_MARKER1 0x0A000000
#define T_EVENT_CONFIGURATION 0x1F000000

#define T_BP_0 0x000000
#define T_BP_1 0x100000
#define T_BP_2 0x200000
#define T_BP_3 0x300000
#define T_BP_4 0x400000
#define T_BP_5 0x500000
#define T_BP_6 0x600000
#define T_BP_7 0x700000
#define T_BP_8 0x800000
#define T_BP_9 0x900000
#define T_BP_10 0xA00000
#define T_BP_11 0xB00000
#define T_BP_12 0xC00000
#define T_BP_13 0xD00000
#define T_BP_14 0xE00000
#define T_BP_15 0xF00000

/* Finds the region, and returns E_ERR if there is none. */
int trace_init(void);
/* Each starts the timer. The second first waits for every core of the chip. */
int trace_start(void);
int trace_start_wait_all(void);
int trace_write(unsigned severity, unsigned kind, unsigned place, unsigned byte);
int trace_stop(void);

ESHMEM_END_C
