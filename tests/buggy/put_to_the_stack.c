// status 104
// says not symmetric
// says the stack

#include <shmem.h>

int shared;

int main(int argc, char **argv) {
  int own = 0;
  shmem_init();
  if (shmem_my_pe() == 0) shmem_int_p(argc > 1 ? &shared : &own, 1, 1); // here
  shmem_finalize();
}
