// Runs out of each of C's heaps, again and again.
#include <shmem.h>
#include <stdlib.h>

void *volatile kept;

int main(void) {
  shmem_init();
  int failures = 0;
  for (int round = 0; round < 3; round++) {
    failures += !(kept = shmem_malloc(100000));
    failures += !(kept = malloc(20000));
    failures += !(kept = malloc(5 << 20));
  }
  shmem_finalize();
  return failures != 5;
}
