// Each case gets where control must not, on the line that ends in its name.
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))

volatile int one = 1;

APART void store(int value) {
  int *pointer = nullptr;
  puts("before");
  *pointer = value; // null
  puts("after");
}

APART int greet(int n) { printf("hello %d\n", n); } // missing

APART int sign(int n) { if (n > 0) return 1; } // sometimes

APART void promise() {
  puts("before");
  __builtin_unreachable(); // promised
}

void comes_back() { puts("back"); }
void (*volatile pointer)() = comes_back;

APART void trust() {
  typedef void Final() __attribute__((noreturn));
  ((Final *)pointer)(); // returned
}

void (*volatile cases[])() = {
    [] { store(one); }, [] { one = greet(one); }, [] { one = sign(-one); }, promise, trust};

int main(int, char **argv) {
  cases[argv[1][0] - '0']();
  puts("after");
}
