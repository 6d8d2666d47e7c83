/* What legacy.ldf adds: the program's variables lie in shared DRAM, one copy for all cores. */

SECTIONS
{
  /* Each core still needs its own copy of the runtime's. */
  .runtime.data : { *(.data.*eshmem* .sdata.*eshmem* .data.e_*_config .sdata.e_*_config) } > SRAM
  .runtime.bss (NOLOAD) : { *(.bss.*eshmem* .sbss.*eshmem* .bss.e_*_config .sbss.e_*_config) } > SRAM

  .legacy.data : { *(.data .data.* .sdata .sdata.*) } > DRAM
  .legacy.bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.* COMMON) } > DRAM
}
