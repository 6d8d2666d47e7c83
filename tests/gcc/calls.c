/* Calls each way between C and calls.S, by GCC's convention. */
#include "check.h"

int weigh(int, int, int, int, int, int);
float mix(int, float, float, long long, float);
long long widen(int, long long);
float dot(const float *, const float *, int);
int call_back(int), apply(int (*)(int), int), trample(void), old_name(void), choose(int);
extern int counter, zeros[4];
extern const short in_code[3];

volatile int three = 3;
volatile float half = 0.5f;

/* Enough values are alive here to need r4 to r7. */
float from_assembly(int a, float b, int c, int d, int e, float f) {
  int sum = 0;
  for (int i = 0; i < three; i++) sum += a * three + c * three + d + e;
  return sum + b * f;
}

static int square(int x) { return x * x * three; }

void count_in_assembly(void);
__attribute__((interrupt)) static void count_in_c(void) { counter += 100; }

/* Writes a branch into the vector of the user's interrupt, and raises that. */
#define INTERRUPT_BY(handler) \
  *(volatile unsigned *)0x24 = ((unsigned)handler - 0x24) >> 1 << 8 | 0xe8; \
  __asm__ volatile("movts imask, %0\n movts ilatst, %1\n nop\n nop\n nop" \
                   : : "r"(0), "r"(0x200) : "memory")

int main(void) {
  CHECK(weigh(1, 2, 3, 4, 5, 6) == 1 + 4 + 12 + 32 + 80 + 192);
  CHECK(mix(2, half, 4.0f, 1ll << 32, 8.0f) == 13.0f);
  CHECK(widen(5, 7ll << 32 | 1) == (7ll << 32 | 6));
  float x[] = {1, 2, 3}, y[] = {4, 5, 6};
  CHECK(three * three == 9 && dot(x, y, 3) == 32.0f && three * three == 9);
  CHECK(call_back(1) == 3 * (3 + 9 + 4 + 5) + 12 + 1000);
  CHECK(apply(square, 4) == 48 + 4);
  int (*volatile pointer)(int, int, int, int, int, int) = weigh;
  CHECK(pointer(0, 0, 0, 0, 0, 1) == 32);

  int a = three, b = a * three, c = b * three;
  float d = half * half;
  CHECK(trample() == 5 && a + b + c == 39 && d * half == 0.125f && three == 3);
  CHECK(counter == 41 && zeros[3] == 0 && in_code[2] == 30);
  CHECK(choose(0) == 11 && choose(1) == 22 && old_name() == 77);
#ifdef __epiphany__
  INTERRUPT_BY(count_in_c);
  INTERRUPT_BY(count_in_assembly);
  CHECK(counter == 151);
#endif
  return 0;
}
