/* Makes the mistake that its argument names. */
#include <assert.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  static int value;
  static long pSync[SHMEM_SYNC_SIZE];
  void *volatile block = shmem_malloc(8);
  switch (argv[1][0]) {
  case 'p': shmem_p(&value, 1, shmem_n_pes()); break;
  case 'f': shmem_free(block); shmem_free(block); break;
  case 'a': assert(argc == 9); break;
  case 's': shmem_barrier(0, 0, 99, pSync); break;
  case 'c': shmem_wait_until(&value, 42, 0); break;
  case 'd': shmem_int_fcollect(SHMEM_TEAM_WORLD, malloc(100000), &value, 1); break;
  case 'n': fprintf(fopen("absent/file", "w"), "text"); break;
  case 'h':
    if (shmem_malloc(1 << 20)) return 0;
    perror("heap");
    return 1;
  case 'b': return !shmem_align(1 << 16, 8);
  }
}
