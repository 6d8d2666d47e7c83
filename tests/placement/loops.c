/* Times three hot loops. The test puts set-up code where the comments ask for it. */
#include <ctimer.h>
#include <stdio.h>

#define ROW(n) n * 3, n * 5 + 1, n * 7 + 2, n ^ 85, n * n, n + 9, n * 11, 255 - n
#define ROWS(n) ROW(n), ROW((n + 1)), ROW((n + 2)), ROW((n + 3))
static const unsigned short table[128] = {ROWS(0), ROWS(4), ROWS(8), ROWS(12)};

static volatile unsigned sink, count = 500;
static float xs[500], ys[500];

__attribute__((noinline)) static void scale(float *to, const float *from, unsigned n) {
  for (unsigned i = 0; i < n; i++) to[i] += 2.0f * from[i];
}

int main(void) {
  unsigned state = sink, n = count;
  /* SET-UP */
  for (unsigned i = 0; i < n; i++) xs[i] = i;
  ctimer_start();

  unsigned start = ctimer(), hash = sink = n;
  for (unsigned i = 0; i < n; i++) hash = (hash << 5 | hash >> 27) ^ i;
  sink = hash;
  unsigned in_main = start - ctimer();
  /* SET-UP */

  start = ctimer();
  scale(ys, xs, n);
  unsigned in_callee = start - ctimer();
  /* SET-UP */

  start = ctimer();
  unsigned sum = sink = n;
  for (unsigned i = 0; i < n; i++) sum += table[sum % 128];
  sink = sum;
  unsigned with_table = start - ctimer();

  printf("%u %u %u\n%u %u %g\n", in_main, in_callee, with_table, hash, sum, ys[n - 1]);
  printf("%u\n", state);
}
