// status 104
// says data race
// says `count` on PE 0

#include <shmem.h>

int count;

int main(int argc, char **argv) {
  shmem_init();
  count = 100; // here
  if (argc > 1) shmem_barrier_all();
  if (shmem_my_pe() > 0) shmem_int_atomic_inc(&count, 0); // here
  shmem_finalize();
}
