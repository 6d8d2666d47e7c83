/* Items of an awkward size, and a variable that only the host writes. */
#include <eshmem/queue.h>

SHMEMX_TO_MESH(WORDS, char[13], 3);
SHMEMX_TO_HOST(REVERSED, char[13], 1);
volatile int shift;

int main(void) {
  char word[13], reversed[13];
  while (!shmemx_can_receive(WORDS) || !shmemx_can_send(REVERSED)) {}
  while (shmemx_receive(WORDS, &word)) {
    for (int i = 0; i < 13; i++) reversed[i] = word[12 - i] + shift;
    shmemx_send(REVERSED, &reversed);
  }
}
