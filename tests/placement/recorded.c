/* Each stage looks as hot as the others, and only a run shows that the last one is. The test writes
 * the stages' bodies. */
#include <ctimer.h>
#include <stdio.h>

static volatile unsigned sink, passes[3] = {1, 1, 20};

int main(void) {
  unsigned state = sink;
  ctimer_start();
  for (unsigned pass = passes[0]; pass > 0; pass--) {
    /* SET-UP */
  }
  for (unsigned pass = passes[1]; pass > 0; pass--) {
    /* SET-UP */
  }
  unsigned start = ctimer();
  for (unsigned pass = passes[2]; pass > 0; pass--) {
    /* SET-UP */
  }
  printf("%u\n\n%u\n", start - ctimer(), state);
}
