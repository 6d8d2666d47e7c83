// status 104
// says mismatched collectives
// says shmem_int_sum_reduce
// says shmem_int_max_reduce

#include <shmem.h>

/* So little data goes by another algorithm. */
int value = 1, result;

int main(int argc, char **argv) {
  shmem_init();
  if (argc > 1 || shmem_my_pe() > 0)
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &result, &value, 1); // here
  else
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, &result, &value, 1); // here
  shmem_finalize();
}
