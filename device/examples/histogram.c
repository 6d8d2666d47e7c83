/* A histogram of dice throws, in standard OpenSHMEM: eshmem run device/examples/histogram.c */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

#define THROWS 1000
#define SUMS 13

int main(void) {
  /* Statics are symmetric: every PE has them at the same address. */
  static int mine[SUMS], all[SUMS];

  shmem_init();
  srand(shmem_my_pe());
  for (int i = 0; i < THROWS; i++) mine[rand() % 6 + rand() % 6 + 2]++;
  shmem_sum_reduce(SHMEM_TEAM_WORLD, all, mine, SUMS);

  if (shmem_my_pe() == 0) {
    int total = 0;
    for (int sum = 2; sum < SUMS; sum++) {
      printf("%2d %6d %.*s\n", sum, all[sum], all[sum] * 200 / (THROWS * shmem_n_pes()),
             "##################################################");
      total += all[sum];
    }
    printf("%d samples from %d PEs\n", total, shmem_n_pes());
  }
  shmem_finalize();
}
