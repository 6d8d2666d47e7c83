/* What every layout shares. A layout first says which memory CODE, COLD_CODE and CONSTANTS mean.
 *
 * lld lays out RV32 code here, and the Epiphany code has another size. So the link stage keeps
 * each section's memory and the order of the data sections, and packs them again behind the
 * translated code. It also checks that they fit, which is why the lengths are not the real ones.
 */

ENTRY(__eshmem_start)

/* The launch block follows the ten interrupt vectors. */
__eshmem_launch = 0x28;
__eshmem_fixed_launch = __eshmem_launch;

/* The link stage gives these their values. */
__eshmem_pe_table = 0;
__eshmem_pe_bases = 0;
__eshmem_stack_limit = 0;
__eshmem_dram_free = 0;

SECTIONS
{
  /* With --symmetric-dram, the link stage names here the statics that go to each PE's share. */
  INCLUDE moved.ld

  /* The functions that begin a panic. The link stage finds from them what only panics need. */
  .text.panic : { *(.text.eshmem.panic) } > COLD_CODE
  .text.cold : { *(.text.unlikely .text.unlikely.*) } > COLD_CODE
  .text : { *(.text .text.*) } > CODE

  /* Literals that code loads as it computes. */
  .literals : { *(SORT_BY_ALIGNMENT(.srodata*)) *(SORT_BY_ALIGNMENT(.rodata.cst*)) } > CODE
  .rodata : { *(SORT_BY_ALIGNMENT(.rodata*)) *(SORT_BY_ALIGNMENT(.data.rel.ro*)) } > CONSTANTS

  .init_array : ALIGN(4)
  {
    __init_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*(.init_array))
    __init_array_end = .;
  } > SRAM

  .fini_array : ALIGN(4)
  {
    __fini_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
    KEEP(*(.fini_array))
    __fini_array_end = .;
  } > SRAM

  /* For programs that are built together, the link stage puts their shared statics here. */
  INCLUDE shared.ld

  /* The host finds the headers of queues here. */
  .queues : { KEEP(*(.queues)) } > SRAM

  /* Symmetric statics move by doublewords. The runtime refuses any that needs more alignment. */
  .data.symmetric : SUBALIGN(8) { *(.data.eshmem.symmetric.*) } > SRAM

  /* Small statics lie on both sides of the start of .bss, where one instruction reaches them. */
  .data : { *(SORT_BY_ALIGNMENT(.data*)) *(SORT_BY_ALIGNMENT(.sdata*)) } > SRAM
  /* In .bss, that one word would push the program's first arrays off their doublewords. */
  .sbss (NOLOAD) : { *(SORT_BY_ALIGNMENT(.sbss*)) *(.bss.__eshmem_heap_top) } > SRAM
  .bss.symmetric (NOLOAD) : SUBALIGN(8) { *(.bss.eshmem.symmetric.*) } > SRAM
  .bss (NOLOAD) : { *(SORT_BY_ALIGNMENT(.bss*)) *(COMMON) } > SRAM

  .dram.bss (NOLOAD) : { *(.eshmem.dram.bss*) } > DRAM
  .dram.data : { *(.eshmem.dram*) } > DRAM

  /* These stay in the file and never reach the chip. */
  .eshmem.pieces 0 (INFO) : { *(.eshmem.pieces*) }
  .eshmem.versions 0 (INFO) : { KEEP(*(.eshmem.versions*)) }

  /* The link stage reads these, and puts what they say into the source map. */
  .marks.eshmem 0 (INFO) : { KEEP(*(.marks.eshmem)) }

  /* The runtime's stand-ins for symbols that this script defines. */
  /DISCARD/ : { *(.replaced.eshmem) }

  /DISCARD/ : { *(.eh_frame .eh_frame_hdr .gcc_except_table* .note.* .comment) }
}

ASSERT(DEFINED(__eshmem_start), "the program has no entry point: it must use the eshmem runtime")
