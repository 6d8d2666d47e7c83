/* Floats, integer multiplies and casts by turns: within a block, across edges, calls and returns. */
#include <stdio.h>

#define APART __attribute__((noinline))

volatile float a = 1.5f, b = 2.25f;
volatile int i = 7, j = 9;
volatile double d = 2.5;

APART float square(float x) { return x * x; }
APART int product(int x, int y) { return x * y; }
APART int cast(float x) { return x; }
int (*volatile through_pointer)(int, int) = product;

APART int mix(void) {
  float sum = 0;
  int total = 0;
  for (int k = 0; k < i; k++) {
    sum = sum + a * b;
    total += i * j + (int)sum;
    if (k & 1) sum += square(total % 5);
    total += product(k, cast(square(sum))) % 7 + through_pointer(total, 3) % 11 + k * 1000;
  }
  return total + (int)(d * d / 0.5) + (int)(sum / a);
}

int main(void) { printf("%d\n", mix()); }
