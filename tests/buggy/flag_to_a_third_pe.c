// status 104
// says data race
// says `data` on PE 1
// says needs a quiet

#include <shmem.h>
#include <stdio.h>

int data, ready;

int main(int argc, char **argv) {
  shmem_init();
  if (shmem_my_pe() == 0) {
    shmem_int_p(&data, 42, 1); // here
    shmem_fence();
    if (argc > 1) shmem_quiet();
    shmem_int_atomic_set(&ready, 1, 2);
  } else if (shmem_my_pe() == 2) {
    while (!shmem_int_test(&ready, SHMEM_CMP_EQ, 1)) {}
    printf("%d\n", shmem_int_g(&data, 1)); // here
  }
  shmem_finalize();
}
