// Jumps through registers: switches, computed gotos and tail calls, alone and mixed.
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))

volatile int one = 1;

// No frame, and the second table's address is made outside its loop.
APART unsigned two_switches(unsigned start, unsigned op, unsigned x, unsigned y, int n) {
  switch (start) {
    case 0: x += 1; break;
    case 1: x *= 3; break;
    case 2: x ^= 5; break;
    case 3: x <<= 2; break;
    case 4: x >>= 1; break;
    case 5: x = ~x; break;
  }
  for (int i = 0; i < n; i++) switch (op) {
    case 0: x += y; break;
    case 1: x *= y; break;
    case 2: x ^= y; break;
    case 3: x <<= y; break;
    case 4: x -= y; break;
    case 5: x |= y; break;
  }
  return x;
}

void *next;

APART int through_memory(int first, int x) {
  static void *const table[] = {&&a, &&b};
  int k = x * 4;
  next = table[one];
  goto *table[first];
a:
  k += 1;
  __asm__ volatile("" ::: "memory");
  goto *next;
b:
  return k + x * one;
}

unsigned char code[] = {1, 3, 1, 3, 0};

APART int table_with_a_gap(const volatile unsigned char *pc) {
  static void *const table[] = {[0] = &&halt, [1] = &&increment, [3] = &&twice};
  int a = 1;
  goto *table[*pc++];
increment:
  a += 1;
  goto *table[*pc++];
twice:
  a *= 2;
  goto *table[*pc++];
halt:
  return a;
}

APART int label_differences(int k) {
  static const int offsets[] = {&&a - &&a, &&b - &&a, &&c - &&a};
  int r = one;
  goto *(&&a + offsets[k]);
a:
  r += printf("a");
b:
  r *= 7 + one;
c:
  return r + one;
}

APART int negate(int x) { return -x; }
int (*volatile finish)(int) = negate;
void *volatile thread[3];

// With no frame, only its value tells the goto from the tail call.
APART int goto_or_tail_call(int x) {
  void *volatile *pc = thread;
  thread[0] = &&add, thread[1] = &&triple, thread[2] = &&leave;
  goto **pc++;
add:
  x += 4;
  goto **pc++;
triple:
  x *= 3;
  goto **pc++;
leave:
  return finish(x);
}

// The tail call comes before the frame opens, and the gotos after it.
APART int tail_call_before_gotos(int x) {
  if (x < 0) return finish(x);
  void *volatile *pc = thread;
  thread[0] = &&flip, thread[1] = &&add, thread[2] = &&leave;
  goto **pc++;
flip:
  x += 2 * finish(x);
  goto **pc++;
add:
  x += finish(7);
  goto **pc++;
leave:
  return x;
}

APART int switch_and_tail_call(int k, int x) {
  switch (k) {
    case 0: return x + 3;
    case 1: return finish(x + one);
    case 2: return x * x;
    case 3: return x ^ one;
    case 4: return finish(x) + 1;
    case 5: return x << one;
    default: __builtin_unreachable();
  }
}

__attribute__((aligned(64))) int aligned(int a) { return a + 1; }
void *volatile pointers[] = {aligned, (char *)negate + 1};

int main(void) {
  printf("%u\n", two_switches(one, one - 1, one * 2, one * 10, one * 3));
  printf("%d %d\n", through_memory(one - 1, one * 5), table_with_a_gap(code));
  for (int k = 0; k < 3 * one; k++) printf(" %d", label_differences(k));
  printf("\n%d\n", goto_or_tail_call(one));
  printf("%d", tail_call_before_gotos(-one));
  printf(" %d\n", tail_call_before_gotos(5 * one));
  for (int k = 0; k < 6 * one; k++) printf(" %d", switch_and_tail_call(k, 6));
  int (*untagged)(int) = (int (*)(int))((uintptr_t)pointers[1] & ~3);
  printf("\n%d %d\n", (int)((uintptr_t)pointers[0] % 64), untagged(8));
}
