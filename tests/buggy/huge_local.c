// status 102
// says stack overflow

#include <shmem.h>

__attribute__((noinline)) int first(int length) {
  volatile int values[length]; // here
  values[0] = 0;
  return values[0];
}

int main(int argc, char **argv) {
  shmem_init();
  int status = first(argc > 1 ? 100 : 100000); // here
  shmem_finalize();
  return status;
}
