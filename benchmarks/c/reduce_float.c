/* Sums of floats, which are small whole numbers so that their order does not matter. */
#include "bench.h"

static int is_sum(float *sums, unsigned count) {
  int right = 1, sum = 0, pes = shmem_n_pes();
  for (int pe = 0; pe < pes; pe++) sum += pe;
  for (unsigned i = 0; i < count; i++) {
    right &= (int)sums[i] == sum;
    sums[i] = 0;
    sum += pes;
  }
  return right;
}

int main(void) {
  START;
  float *terms = shmem_align(LARGEST, LARGEST), *sums = shmem_align(LARGEST, LARGEST);
  float *work = shmem_malloc(LARGEST / 2 + 4);
  for (int i = 0; i < LARGEST / 4; i++) terms[i] = me + i;
  EACH_SIZE(bytes) {
    ROW("float sum", bytes, shmem_float_sum_to_all(sums, terms, bytes / 4, ALL_PES, work, SYNC), ,
        is_sum(sums, bytes / 4));
  }
  shmem_finalize();
}
