/* Times a ping-pong after a long message has come early, while the other ranks wait in a barrier. */
#include <ctimer.h>

#include "show.h"

enum { ROUNDS = 64 };

int main(void) {
  static long long message[64];
  start();
  if (rank < 2) {
    MPI_Send(message, 512, MPI_BYTE, 1 - rank, 1, WORLD);
    MPI_Recv(message, 512, MPI_BYTE, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
  }
  for (int bytes = 8; bytes <= 512 && rank < 2; bytes *= 64) {
    ctimer_start();
    unsigned began = ctimer();
    for (int turn = rank; turn < 2 * ROUNDS + rank; turn++) {
      if (turn % 2 == 0)
        MPI_Send(message, bytes, MPI_BYTE, 1 - rank, 0, WORLD);
      else
        MPI_Recv(message, bytes, MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) printf("%d bytes %u cycles\n", bytes, (began - ctimer()) / (2 * ROUNDS));
  }
  MPI_Barrier(WORLD);
  return MPI_Finalize();
}
