/* One atomic called from several places, a lock and the symmetric heap. */
#include <shmem.h>
#include <stdio.h>

static long lock;
static int rounds;

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
  int *counts = shmem_calloc(3, sizeof *counts);
  for (int i = 0; i < 50; i++) {
    shmem_int_atomic_add(&counts[0], i, next);
    if (i % 2) shmem_int_atomic_add(&counts[1], me, 0);
    if (i > me) shmem_int_atomic_add(&counts[2], 1, next);
    shmem_set_lock(&lock);
    shmem_int_p(&rounds, shmem_int_g(&rounds, 0) + 1, 0);
    shmem_clear_lock(&lock);
  }
  shmem_barrier_all();
  printf("%d %d %d %d\n", counts[0], counts[1], counts[2], rounds);
  shmem_free(counts);
  shmem_finalize();
}
