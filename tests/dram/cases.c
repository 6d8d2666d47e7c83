/* What the host makes of symmetric data in DRAM. The argument picks a case. */
#include <mpi.h>
#include <stdlib.h>

#include "../c/check.h"

__attribute__((used)) int table[10000];
static long flags[10000];

int main(int argc, char **argv) {
  shmem_init();
  int me = shmem_my_pe(), other = 1 - me, *block = shmem_calloc(10000, sizeof(int));
  MPI_Win window;
  switch (argv[1][0]) {
  case 's': /* For --set and --collect. */
    table[1] = table[0] + me;
    break;
  case 'w':
    shmem_wait_until(&flags[3], SHMEM_CMP_EQ, 1);
    break;
  case 'l':
    if (me == 1) shmem_set_lock(&flags[4]);
    shmem_barrier_all();
    if (me == 0) shmem_set_lock(&flags[4]);
    break;
  case 'r':
    shmem_p(&table[9], 1, other);
    printf("%d\n", table[9]);
    break;
  case 'o':
    shmem_put(block + 9999, table, 2, other);
    break;
  case 'p':
    shmem_p((int *)malloc(50000), 1, other);
    break;
  case 'f':
    shmem_free(block);
    shmem_free(block);
    break;
  case 'n':
    CHECK(!shmem_malloc(20 << 20));
    break;
  case 'm':
    MPI_Init(&argc, &argv);
    table[0] = table[2999] = 10 + me;
    MPI_Sendrecv(table, 3000, MPI_INT, other, 0, block, 3000, MPI_INT, other, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(block[2999] == 10 + other);
    MPI_Win_create(table, sizeof table, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(block, 1, MPI_INT, other, 2999, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    CHECK(table[2999] == 20 + 2 * me);
    MPI_Win_free(&window);
    MPI_Finalize();
  }
}
