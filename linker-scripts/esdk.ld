/* What all three of the eSDK's scripts add, after a layout's own script. */

PROVIDE(_SHARED_DRAM_ = 0x8E000000);
PROVIDE(_NUM_ROWS_IN_CHIP_ = 4);
PROVIDE(_NUM_COLS_IN_CHIP_ = 4);
PROVIDE(_FIRST_CORE_ROW_ = 32);
PROVIDE(_FIRST_CORE_COL_ = 8);
PROVIDE(_CORE_ROW_ = 32);
PROVIDE(_CORE_COL_ = 8);
PROVIDE(_HALF_BANK_SIZE_ = 4K);
PROVIDE(__stack = 0x7FF0);

SECTIONS
{
  /* Variables that only the host uses must stay. Earlier rules have placed them all. */
  .kept : { KEEP(*(EXCLUDE_FILE(*libc.a:*) .data .data.* .sdata.* .bss .bss.* .sbss.* COMMON)) } > SRAM

  /* This tells a loader that the program counts on the eSDK's freedom of memory. */
  .eshmem.esdk 0 (INFO) : { LONG(1) }
}
