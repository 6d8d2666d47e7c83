/* The eSDK's memory map. sections_too.c comes later in the link. */
#include <stdlib.h>

#include "check.h"

#define SECTION(name) __attribute__((section(name)))

extern volatile int second;
volatile int first[2] SECTION("shared_dram");
volatile int second SECTION("shared_dram") = 2;
static int unused SECTION("shared_dram");
const int third SECTION(".shared_dram") = 3;
extern int in_the_next_file;

int bank1[4] SECTION(".data_bank1") = {1};
int bank3 SECTION(".data_bank3");
SECTION(".text_bank1") __attribute__((noinline)) int in_bank1(int x) { return x + bank1[0]; }
SECTION("code_dram") __attribute__((noinline)) int in_dram(int x) { return in_bank1(x) + 1; }

int only_the_host_writes;
int only_the_host_reads;

int main(void) {
  volatile int *mailbox = (int *)0x7000;
  only_the_host_reads = 1;
  CHECK((unsigned)first == 0x8f000000 && (unsigned)&second == 0x8f000008 && second == 2);
  CHECK((unsigned)&third == 0x8f000010 && (unsigned)&in_the_next_file == 0x8f000014);
  CHECK((unsigned)bank1 == 0x2000 && (unsigned)&bank3 == 0x6000);
  CHECK((unsigned)in_bank1 == 0x2010 && (unsigned)in_dram >> 24 == 0x8e && in_dram(1) == 3);
  int *volatile block = malloc(16);
  CHECK((unsigned)block >= 0x8f000018);
  CHECK(*mailbox == 0);
#ifdef __epiphany__
  CHECK((unsigned)block >= 0x8f800000 && only_the_host_writes == 5);
  CHECK((*(unsigned char *)0 & 0xf) == 8);
#endif
  return 0;
}
