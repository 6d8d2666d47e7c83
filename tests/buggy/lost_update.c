// status 104
// says data race
// says `count` on PE 0
// says lock

#include <shmem.h>

long lock;
int count;

int main(int argc, char **argv) {
  shmem_init();
  if (argc > 1) shmem_set_lock(&lock);
  int seen = shmem_int_g(&count, 0);
  shmem_int_p(&count, seen + 1, 0); // here
  if (argc > 1) shmem_clear_lock(&lock);
  shmem_finalize();
}
