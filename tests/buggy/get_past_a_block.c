// status 104
// says beyond
// says block of 64 bytes

#include <shmem.h>

int copy[32];

int main(int argc, char **argv) {
  shmem_init();
  int *first = shmem_calloc(16, sizeof(int)), *second = shmem_calloc(16, sizeof(int));
  shmem_int_get(copy, first, argc > 1 ? 16 : 32, (shmem_my_pe() + 1) % shmem_n_pes()); // here
  shmem_free(second);
  shmem_finalize();
}
