/* Has more constants than a core has SRAM, and allocates more than that again. */
#include <stdlib.h>

#include "check.h"

static const int table[20000] = {[1234] = 5, [9999] = 7};

int main(int argc, char **argv) {
  shmem_init();
  int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes(), *mine = malloc(100000 * sizeof(int));
  mine[99999] = me;
  shmem_int_get(mine, &table[1233 + argc], 2, next);
  shmem_barrier_all();
  CHECK(mine[0] == 5 && mine[99999] == me && shmem_g(&table[9998 + argc], next) == 7);
}
