/* Prints the mean cycles of a call that the first `ranks` make. */
#include <ctimer.h>

#include "show.h"

enum { ROUNDS = 32 };

__attribute__((noinline)) static void measure(const char *what, int ranks, void (*call)(int)) {
  MPI_Barrier(WORLD);
  ctimer_start();
  unsigned began = ctimer();
  for (int turn = 0; rank < ranks && turn < ROUNDS; turn++) call(turn);
  if (rank == 0) printf("%s: %u\n", what, (began - ctimer()) / ROUNDS);
}
