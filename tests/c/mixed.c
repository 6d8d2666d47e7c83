/* Calls Rust, which calls C again. Both use the one runtime. */
#include "check.h"

int sum_of_squares(void);

int square_of_my_pe(void) { return shmem_my_pe() * shmem_my_pe(); }

int main(void) {
  int n = shmem_n_pes();
  shmem_barrier_all();
  CHECK(sum_of_squares() == (n - 1) * n * (2 * n - 1) / 6);
}
