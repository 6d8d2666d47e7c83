// Frames of every kind, with more live values than there are registers.
#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>

#define APART __attribute__((noinline))

volatile int one = 1;

APART int fill(int *words, int count) {
  for (int i = 0; i < count; i++) words[i] = i * one + 1;
  return count;
}

APART int ten(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) {
  return a + b + c + d + e + f + g + h + 3 * i + 5 * j;
}
int (*volatile call_ten)(int, int, int, int, int, int, int, int, int, int) = ten;

// The stack is deeper on one of the two ways to the last line.
APART int alloca_on_one_path(int wanted) {
  int *words = 0;
  if (wanted) fill(words = alloca(32), 8);
  return words ? words[7] + one : one;
}

#define EIGHT(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7)
#define ALL(DO) EIGHT(DO, 1) EIGHT(DO, 2) EIGHT(DO, 3) EIGHT(DO, 4)
#define DECLARE(n) unsigned i##n = one + n; float f##n = one * n;
#define STEP(n) i##n += word ^ n; f##n += real;
#define ADD(n) + i##n * n + (int)f##n
#define CROWD(count, next)                                   \
  ALL(DECLARE)                                               \
  for (int k = 0; k < (count); k++) {                        \
    unsigned word = (unsigned)(next) / one;                  \
    float real = (float)word / one;                          \
    ALL(STEP)                                                \
  }                                                          \
  return call_ten(1, 2, 3, 4, 5, 6, 7, 8, one, 0 ALL(ADD));

APART int variable_length(int count) {
  int words[count];
  fill(words, count);
  CROWD(count, words[k])
}

APART int variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  CROWD(count, va_arg(list, int))
}

APART int all_at_once(int a, int b, int c, int d, int e, int f, int g, int h, int count, ...) {
  _Alignas(64) int aligned[4];
  int words[count];
  fill(aligned, 4), fill(words, count);
  va_list list;
  va_start(list, count);
  CROWD(count, va_arg(list, int) + words[k] + aligned[k & 3] + a + b + c + d + e + f + g + h)
}

int main(void) {
  printf("%d %d\n", alloca_on_one_path(one), alloca_on_one_path(one - 1));
  printf("%d\n", variable_length(5 * one));
  printf("%d\n", variadic(10 * one, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
  printf("%d\n", all_at_once(one, 2, 3, one, 5, 6, one, 8, 3 * one, 10, 11, 12));
}
