// status 103
// says PE 2: waiting in MPI_Recv
// says waits for tag 0 from rank 3

#include <mpi.h>

int main(int argc, char **argv) {
  int rank, in;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int sends_first = argc > 1 && rank % 2;
  if (sends_first) MPI_Send(&rank, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD);
  MPI_Recv(&in, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
  if (!sends_first) MPI_Send(&rank, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD);
  return MPI_Finalize();
}
