/* Bounces a message between ranks 0 and 1, and prints the cycles that it takes one way. */
#include <ctimer.h>
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 64, LONGEST = 8192 };

int main(int argc, char **argv) {
  _Alignas(8) char message[LONGEST] = {0};
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  for (int bytes = 8; bytes <= LONGEST && rank < 2; bytes *= 4) {
    ctimer_start();
    unsigned start = ctimer();
    for (int turn = rank; turn < 2 * ROUNDS + rank; turn++) {
      if (turn % 2 == 0)
        MPI_Send(message, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
      else
        MPI_Recv(message, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) printf("%5d bytes %5u cycles\n", bytes, (start - ctimer()) / (2 * ROUNDS));
  }
  return MPI_Finalize();
}
