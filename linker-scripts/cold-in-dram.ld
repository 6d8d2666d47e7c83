/* Cold code and constants in shared DRAM, and the rest in each core's SRAM. */

INCLUDE memory.ld

REGION_ALIAS("CODE", SRAM);
REGION_ALIAS("COLD_CODE", DRAM);
REGION_ALIAS("CONSTANTS", DRAM);

INCLUDE common.ld
