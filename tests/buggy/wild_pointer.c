// status 102
// says unmapped address 0x10000
// says backtrace:

#include <shmem.h>

int value;

__attribute__((noinline)) void set(volatile int *where) {
  *where = 1; // here
}

int main(int argc, char **argv) {
  shmem_init();
  set(argc > 1 ? &value : (int *)0x10000); // here
  shmem_finalize();
}
