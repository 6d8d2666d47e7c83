// A second start_pes does nothing, so it need not be collective.
#include <shmem.h>
#include <stdio.h>

int main(void) {
  start_pes(0);
  if (_my_pe() == 0) start_pes(0);
  shmem_barrier_all();
  printf("done\n");
}
