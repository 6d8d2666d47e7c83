/* The sections that the eSDK's scripts know by name. They come before any layout's, which would
 * otherwise take them. The link stage gives each its real address, so those here mean nothing.
 */

MEMORY
{
  NAMED : ORIGIN = 0x70000000, LENGTH = 256M
}

SECTIONS
{
  /* The link stage writes two for each bank or part of DRAM: its data, and then its code. */
  INCLUDE named.ld
}
