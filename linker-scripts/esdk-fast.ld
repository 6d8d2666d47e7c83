/* What fast.ldf adds: the C library lies in shared DRAM. */

SECTIONS
{
  .library.text : { *libc.a:*(.text .text.*) } > DRAM
  .library.rodata : { *libc.a:*(.rodata .rodata.* .srodata .srodata.*) } > DRAM
}
