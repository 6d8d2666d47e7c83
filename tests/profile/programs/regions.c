/* The tests find lines by the comments at their ends. */
#include <shmemx.h>
#include <stdio.h>

#ifdef UNMARKED
#undef shmemx_profile_begin
#undef shmemx_profile_end
#define shmemx_profile_begin()
#define shmemx_profile_end()
#endif

volatile float seed = 1.5f;
volatile int rounds = 100, flag;
volatile unsigned char bytes[4];

static inline float square(float x) {
  return x * x; /* <b>inlined</b> */
}

__attribute__((noinline)) static float chain(float x) {
#pragma nounroll
  for (int i = rounds; i > 0; i--) x = square(square(x)); /* caller */
  return x;
}

__attribute__((noinline)) static int narrow(void) {
  return bytes[0] + bytes[1] + bytes[2]; /* narrow */
}

__attribute__((noinline)) static void descend(int depth) {
  shmemx_profile_begin(); /* recursive */
  if (depth > 0) descend(depth - 1);
  seed = chain(seed);
  shmemx_profile_end();
}

int main(void) {
  shmem_init();
  seed = chain(seed);
  shmemx_profile_begin(); /* outer */
  int sum = narrow();
  descend(2);
  sum += narrow();
  shmemx_profile_end();
  shmemx_profile_end();
  if (shmem_my_pe() == 0) {
    printf("%d\n", sum); /* print */
    for (int pe = 0; pe < shmem_n_pes(); pe++) shmem_int_p((int *)&flag, 1, pe);
  }
  while (!flag) {} /* spin */
  shmem_finalize();
}
