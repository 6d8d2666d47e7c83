// status 103
// says waiting in shmem_barrier_all, called from main at

#include <shmem.h>

int main(int argc, char **argv) {
  shmem_init();
  if (argc == 1 && shmem_my_pe() == 2) return 0;
  // This becomes a tail call, which leaves no return address to find the line by.
  shmem_barrier_all(); // here
}
