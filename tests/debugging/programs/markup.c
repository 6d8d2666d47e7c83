/* Names that look like markup, and known traffic: each round, PE 0 sends 1,024 bytes to PE 5. */
#include <shmem.h>
#include <stdlib.h>

long long block[128] __asm__("<img src=x onerror='document.title=1'>&amp;");
int count;

__attribute__((noinline)) void send(void) __asm__("</title></svg><script>document.title=\"2\"</script>");

void send(void) {
  shmem_putmem_nbi(block, block, sizeof block, 5);
  for (volatile int turn = 0; turn < 20; turn++) {}
}

int main(int argc, char **argv) {
  shmem_init();
  for (int rounds = atoi(argv[1]); rounds > 0; rounds--) {
    if (shmem_my_pe() == 0) send();
    if (shmem_my_pe() == 5) count += ((volatile long long *)block)[0];
    shmem_barrier_all();
  }
  shmem_finalize();
}
