/* GCC's inline assembly, in each of its forms. */
#include "check.h"

volatile int seven = 7;
volatile float half = 0.5f;
int table[4] __attribute__((aligned(8))) = {10, 20, 30, 40};
int named_only_in_assembly = 99;

__attribute__((noinline, used)) int add_three(int a, int b, int c) { return a + b * seven + c; }

__asm__(".text\n.balign 4\n.global " TEXT(C_NAME(negate)));
__asm__(TEXT(C_NAME(negate)) ":\n mov r1, #0\n sub r0, r1, r0\n rts");
int negate(int);

static int operands(void) {
  int a = seven, sum, product;
  __asm__("add %0, %1, #-60 ; a comment" : "=r"(sum) : "r"(a));
  CHECK(sum == -53);
  __asm__("lsl %[out], %[out], %[count]" : [out] "=r"(sum) : "[out]"(a), [count] "K"(2));
  CHECK(sum == 28);
  __asm__("mov %0, %%low(%1)\n\tmovt %0, %%high(%1)" : "=r"(sum) : "i"(&table[2]));
  CHECK(sum == (int)&table[2]);
  __asm__("mov %0, #0\n1: add %0, %0, %1\n sub %1, %1, #1\n bne 1b" : "=&r"(sum), "+r"(a) : : "cc");
  CHECK(sum == 28 && a == 0);
  __asm__ volatile("ldr %0, %C1" : "=r"(product) : "m"(table[1]));
  __asm__ volatile("str %1, %C0" : "=m"(sum) : "r"(product));
  CHECK(sum == 20);
  __asm__("BITR %0, %1" : "=r"(sum) : "r"(1));
  CHECK(sum == (int)0x80000000);

  unsigned long long pair;
  int *next = table;
  __asm__ volatile("ldrd %0, [%1], #1" : "=&r"(pair), "+r"(next) : : "memory");
  CHECK(pair == (20ull << 32 | 10) && next == table + 2);
  __asm__ volatile("strd %0, [%1]" : : "r"(pair + 1), "r"(next) : "memory");
  CHECK(table[2] == 11 && table[3] == 20);
  return 0;
}

static int registers(void) {
  register int low __asm__("r16") = seven;
  register int high __asm__("r17");
  __asm__ volatile("add r17, r16, r16" : "=r"(high) : "r"(low));
  CHECK(high == 14);

  /* These live across a statement that changes registers of every kind. */
  int a = seven, b = seven * 3, c = seven + 1, sum;
  __asm__ volatile("mov r0, #1\n mov r4, #2\n mov r8, #3\n mov r32, #4\n mov r63, #5\n mov lr, #6\n"
                   "add %0, r8, r32"
                   : "=r"(sum) : : "r0", "r4", "r8", "r32", "r63", "lr", "cc");
  CHECK(sum == 7 && a + b + c == 36);

  __asm__ volatile("mov %0, %%low(" TEXT(C_NAME(named_only_in_assembly)) ")\n ldr %0, [%0]" : "=r"(sum));
  CHECK(sum == 99);
  return 0;
}

static int alignment(void) {
  unsigned here;
  __asm__ volatile("nop\n.balignw 8, 0x01a2\nhere%=: mov %0, %%low(here%=)" : "=r"(here));
  CHECK(here % 8 == 0);
  return 0;
}

static int floats(void) {
  float sum = half;
  __asm__("fmadd %0, %1, %2" : "+r"(sum) : "r"(half), "r"(3.0f));
  CHECK(sum == 2.0f && sum * half == 1.0f);
  return 0;
}

#ifdef __ESHMEM__
/* What works under GCC only by luck, or once the program has set the FPU's mode. */
static int habits(void) {
  int product, sum;
  float square;
  __asm__("imul %0, %1, %1" : "=r"(product) : "r"(seven));
  __asm__("fmul %0, %1, %1" : "=r"(square) : "r"(half));
  CHECK(product == 49 && square == 0.25f);

  /* A timer that assembly has started still runs after the next switch of mode. */
  unsigned config, ticks;
  __asm__ volatile("movts ctimer0, %0" : : "r"(100000));
  __asm__ volatile("movfs %0, config" : "=r"(config));
  __asm__ volatile("movts config, %0" : : "r"(config | 0x80010));
  CHECK(half * half == 0.25f && seven * seven == 49);
  __asm__ volatile("movfs %0, config\n movfs %1, ctimer0" : "=r"(config), "=r"(ticks));
  CHECK((config & 0xf0) == 0x10 && ticks < 100000);

  __asm__ volatile("mov r0, #1\n mov r1, #2");
  __asm__ volatile("mov r2, #3\n mov r28, #0");
  __asm__ volatile("bl add_three\n mov %0, r0" : "=r"(sum));
  CHECK(sum == 18 && seven == 7);

  register unsigned id __asm__("r0");
  __asm__ volatile("MOVFS %0, COREID" : : "r"(id));
  CHECK(id == 0x808);

  __asm__ volatile("movfs r1, coreid");
  register unsigned left_there __asm__("r1");
  CHECK(left_there == 0x808);

#ifdef __epiphany__
  register char *stack __asm__("sp");
  CHECK(stack > (char *)0x7e00 && stack <= (char *)0x8000);
  extern char end;
  CHECK(&end > (char *)0x100 && &end < (char *)0x2000);
  void *volatile label = &&there;
  __asm__ volatile("jr %0" : : "r"(label));
  CHECK(0);
there:
#endif
  return 0;
}
#else
#define habits() 0
#endif

static inline void never_used(void) { __asm__("another machine's"); }

int main(void) {
  CHECK(negate(seven) == -7);
  return operands() ?: registers() ?: alignment() ?: floats() ?: habits();
}
