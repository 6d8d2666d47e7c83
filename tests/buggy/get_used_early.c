// status 104
// says data race
// says non-blocking

#include <shmem.h>
#include <stdio.h>

int source[128], copy[128];

int main(int argc, char **argv) {
  shmem_init();
  shmem_int_get_nbi(copy, source, 128, (shmem_my_pe() + 1) % shmem_n_pes()); // here
  if (argc > 1) shmem_quiet();
  printf("%d\n", copy[100]); // here
  shmem_finalize();
}
