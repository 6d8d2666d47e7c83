/* Sums of integers. */
#include "bench.h"

static int is_sum(unsigned *dest, unsigned words) {
  int right = 1, pes = shmem_n_pes();
  unsigned sum = 0;
  for (int pe = 0; pe < pes; pe++) sum += pattern(pe, 0);
  for (unsigned i = 0; i < words; i++) {
    right &= dest[i] == sum;
    dest[i] = 0;
    sum += pes;
  }
  return right;
}

int main(void) {
  START;
  BUFFERS;
  int *work = shmem_malloc(LARGEST / 2 + 4);
  EACH_SIZE(bytes) {
    ROW("int sum", bytes, shmem_int_sum_to_all((int *)dest, (int *)source, bytes / 4, ALL_PES, work, SYNC), ,
        is_sum(dest, bytes / 4));
  }
  shmem_finalize();
}
