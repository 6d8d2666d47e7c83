/* The Parallella's memories, as the cores see them. common.ld explains the lengths. */

MEMORY
{
  SRAM : ORIGIN = 0x00000040, LENGTH = 1024M
  /* SRAM too. From this far off, nothing in it seems within reach of the other statics' register. */
  SHARED : ORIGIN = 0x50000000, LENGTH = 512M
  DRAM : ORIGIN = 0x8E000000, LENGTH = 1024M
}
