/* Each function is one loop. The arguments say which to run, and for how many passes. */
#include <stdlib.h>

#define KERNEL(name) __attribute__((noinline)) void name(float *x, int passes)
#define PASSES _Pragma("nounroll") for (int i = 0; i < passes; i++)

KERNEL(scale) { PASSES x[i] = 3 * x[i] + x[i + 256]; }
KERNEL(recur) { float sum = 1; PASSES sum = sum * sum + x[i]; *x = sum; }
KERNEL(bytes) { char *text = (char *)x; PASSES text[i] ^= text[i + 512]; }
KERNEL(shuffle) {
  volatile float *word = x;
  PASSES word[0] = word[1], word[2] = word[3], word[4] = word[5], word[6] = word[7];
}
/* It needs a line of code a cycle, and so the code's bank too. */
#define TERM(k) sums[k] += word[16 + k];
KERNEL(sums) {
  volatile float *word = x;
  float sums[8] = {0};
  PASSES { TERM(0) TERM(1) TERM(2) TERM(3) TERM(4) TERM(5) TERM(6) TERM(7) TERM(0) TERM(1) TERM(2) TERM(3) }
  *x = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}
/* With zeros every pass takes one way, and with ones the other. */
KERNEL(choose) {
  volatile int *word = (int *)x;
  PASSES if (word[0]) word[1] = word[2] + word[3] * 5 + word[4];
}

static float beside_code[512];
void (*const kernels[])(float *, int) = {scale, recur, bytes, shuffle, sums, choose};

int main(int count, char **words) {
  float in_frame[512] = {0}, *x = atoi(words[3]) ? beside_code : in_frame;
  *(int *)x = atoi(words[4]);
  kernels[atoi(words[1])](x, atoi(words[2]));
}
