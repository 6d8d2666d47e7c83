/* What all three of the eSDK's scripts add, after a layout's own script. */

PROVIDE(_SHARED_DRAM_ = 0x8E000000);
PROVIDE(_NUM_ROWS_IN_CHIP_ = 4);
PROVIDE(_NUM_COLS_IN_CHIP_ = 4);
PROVIDE(_FIRST_CORE_ROW_ = 32);
PROVIDE(_FIRST_CORE_COL_ = 8);
PROVIDE(_CORE_ROW_ = 32);
PROVIDE(_CORE_COL_ = 8);
PROVIDE(_CORE_NUM_ = 0);
PROVIDE(_HALF_BANK_SIZE_ = 4K);
PROVIDE(_PROG_SIZE_FOR_CORE_ = 1M);
PROVIDE(_HEAP_SIZE_FOR_CORE_ = 512K);

/* C called these by the shorter names until the eSDK dropped its underscore. */
PROVIDE(__stack = 0x7FF0);
PROVIDE(_stack = 0x7FF0);
PROVIDE(__heap_start = 0x8F800000);
PROVIDE(_heap_start = 0x8F800000);
PROVIDE(__heap_end = 0x8F87FFFC);
PROVIDE(_heap_end = 0x8F87FFFC);

/* The link stage adds the end of the variables. The runtime's tables for 16 PEs lie between. */
PROVIDE(_end = 192);
PROVIDE(end = 192);

SECTIONS
{
  /* Variables that only the host uses must stay. Earlier rules have placed them all. */
  .kept : { KEEP(*(EXCLUDE_FILE(*libc.a:*) .data .data.* .sdata.* .bss .bss.* .sbss.* COMMON)) } > SRAM

  /* This tells a loader that the program counts on the eSDK's freedom of memory. */
  .eshmem.esdk 0 (INFO) : { LONG(1) }
}
