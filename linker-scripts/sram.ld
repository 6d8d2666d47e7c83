/* Everything in each core's SRAM. */

INCLUDE memory.ld

REGION_ALIAS("CODE", SRAM);
REGION_ALIAS("COLD_CODE", SRAM);
REGION_ALIAS("CONSTANTS", SRAM);

INCLUDE common.ld
