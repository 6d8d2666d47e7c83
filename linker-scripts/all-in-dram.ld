/* All compiled code and constants in shared DRAM, and statics in each core's SRAM. */

INCLUDE memory.ld

REGION_ALIAS("CODE", DRAM);
REGION_ALIAS("COLD_CODE", DRAM);
REGION_ALIAS("CONSTANTS", DRAM);

INCLUDE common.ld
