#include <shmem.h>
#include <stdlib.h>

int data, ready;
long lock;

int main(int argc, char **argv) {
  shmem_init();
  int me = shmem_my_pe(), *block = shmem_malloc(8);
  switch (atoi(argv[1])) {
  case 1: /* The flag may overtake the data. With case 0's fence, it may not. */
  case 0:
    if (me == 0) {
      shmem_int_p(&data, 42, 1);
      if (argv[1][0] == '0') shmem_fence();
      shmem_int_p(&ready, 1, 1);
    } else {
      shmem_int_wait_until(&ready, SHMEM_CMP_EQ, 1);
      block[0] = data;
    }
    break;
  case 2:
    shmem_set_lock(&lock);
    return 0;
  case 3:
    if (me == 0) return 0;
    break;
  case 4:
    if (me == 0) shmem_putmem(block, argv[0], 16 + argc, 1);
  }
  shmem_finalize();
}
