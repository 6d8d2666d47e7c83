/* The Parallella's memories, as the cores see them. common.ld explains the lengths. */

MEMORY
{
  SRAM : ORIGIN = 0x00000040, LENGTH = 1024M
  DRAM : ORIGIN = 0x8E000000, LENGTH = 1024M
}
