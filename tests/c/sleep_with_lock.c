/* Each PE in turn sleeps for a second while it holds a lock. The next two poll it meanwhile. */
#include <shmem.h>
#include <unistd.h>

static long lock;
static volatile unsigned seconds = 1;

int main(void) {
  shmem_init();
  shmem_set_lock(&lock);
  sleep(seconds);
  shmem_clear_lock(&lock);
  shmem_finalize();
}
