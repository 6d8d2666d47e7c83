// status 104
// says never written
// says the heap

#include <shmem.h>
#include <stdio.h>

int main(int argc, char **argv) {
  shmem_init();
  int *values = shmem_malloc(8 * sizeof(int)), sum = 0;
  for (int i = argc > 1 ? 0 : 1; i < 8; i++) values[i] = i;
  shmem_barrier_all();
  for (int i = 0; i < 8; i++) sum += values[i]; // here
  printf("%d\n", sum);
  shmem_finalize();
}
