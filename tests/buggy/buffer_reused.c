// status 104
// says data race
// says non-blocking
// says shmem_int_put_nbi

#include <shmem.h>

int inbox[2][8];

int main(int argc, char **argv) {
  int buffer[8] = {0};
  shmem_init();
  for (int round = 0; round < 2; round++) {
    buffer[0] = round; // here
    shmem_int_put_nbi(inbox[round], buffer, 8, (shmem_my_pe() + 1) % shmem_n_pes()); // here
    if (argc > 1) shmem_quiet();
  }
  shmem_finalize();
}
