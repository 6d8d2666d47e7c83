/* Taking and freeing a lock: each PE its own, then all the same one. */
#include "bench.h"

static long locks[16], shared;
static int count;

int main(void) {
  START;
  long *own = &locks[me % 16];
  ROW("free lock", 0, shmem_set_lock(own); shmem_clear_lock(own), , locks[me % 16] == 0);
  ROW("contended lock", 0, shmem_set_lock(&shared); shmem_clear_lock(&shared), , shared == 0);
  ROW("contended lock round an update", 4,
      shmem_set_lock(&shared);
      shmem_int_p(&count, shmem_int_g(&count, pes - 1) + 1, pes - 1);
      shmem_clear_lock(&shared), , me != pes - 1 || count == REPEATS * pes);
  shmem_finalize();
}
