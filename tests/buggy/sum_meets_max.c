// status 104
// says mismatched collectives
// says shmem_int_sum_reduce
// says shmem_int_max_reduce

#include <shmem.h>

int values[4] = {1, 2, 3, 4}, results[4];

int main(int argc, char **argv) {
  shmem_init();
  if (argc > 1 || shmem_my_pe() > 0)
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, results, values, 4); // here
  else
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, results, values, 4); // here
  shmem_finalize();
}
