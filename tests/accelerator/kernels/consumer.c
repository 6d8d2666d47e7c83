/* Nothing here writes INBOX or takes its address. */
#include <shmem.h>
#include <stdio.h>

static uint32_t INBOX[8];
uint64_t FILLED;

int main(int argc, char **argv) {
  shmem_signal_wait_until(&FILLED, SHMEM_CMP_EQ, 1);
  printf("%s %d\n", argc > 1 ? argv[1] : "got", (int)(INBOX[0] + INBOX[7]) * 4);
}
