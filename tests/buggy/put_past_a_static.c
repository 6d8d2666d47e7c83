// status 104
// says beyond
// says `row`

#include <shmem.h>

int row[16];

int main(int argc, char **argv) {
  int values[17] = {1};
  shmem_init();
  if (shmem_my_pe() == 0) shmem_int_put(row, values, argc > 1 ? 16 : 17, 1); // here
  shmem_finalize();
}
