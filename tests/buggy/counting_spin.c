// status 103
// says PEs 1-3: waiting in shmem_int_atomic_fetch
// says `go` on PE 0, which stays 0

#include <shmem.h>
#include <stdio.h>

int go;

int main(int argc, char **argv) {
  unsigned turns = 0;
  shmem_init();
  if (shmem_my_pe() > 0) {
    while (!shmem_int_atomic_fetch(&go, 0)) turns++; // here
    printf("%u\n", turns);
  } else if (argc > 1) {
    shmem_int_atomic_set(&go, 1, 0);
  }
  shmem_finalize();
}
