// status 101
// says there is no PE 4

#include <shmem.h>

int inbox;

int main(int argc, char **argv) {
  shmem_init();
  int next = shmem_my_pe() + 1;
  shmem_int_p(&inbox, 1, argc > 1 ? next % shmem_n_pes() : next); // here
  shmem_finalize();
}
