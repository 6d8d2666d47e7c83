/* Prints the cycles of calls that the ping-pong example leaves out. */
#include "measure.h"

static float data[512];
static MPI_Datatype column;

static void non_blocking(int turn) {
  MPI_Request request;
  if (turn % 2 == rank) MPI_Isend(data, 2, MPI_FLOAT, 1 - rank, 0, WORLD, &request);
  else MPI_Irecv(data, 2, MPI_FLOAT, 1 - rank, 0, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void any_source(int turn) {
  if (turn % 2 == rank) MPI_Send(data, 2, MPI_FLOAT, 1 - rank, 0, WORLD);
  else MPI_Recv(data, 2, MPI_FLOAT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

static void strided(int turn) {
  if (turn % 2 == rank) MPI_Send(data, 1, column, 1 - rank, 0, WORLD);
  else MPI_Recv(data, 1, column, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void ring(int turn) {
  MPI_Sendrecv(data, 2, MPI_FLOAT, next, 0, data + 2, 2, MPI_FLOAT, before, 0, WORLD, MPI_STATUS_IGNORE);
}

static void barrier(int turn) { MPI_Barrier(WORLD); }

static void sum(int turn) { MPI_Allreduce(data, data + 2, 1, MPI_FLOAT, MPI_SUM, WORLD); }

static void gather(int turn) { MPI_Allgather(data, 1, MPI_FLOAT, data + 2, 1, MPI_FLOAT, WORLD); }

int main(void) {
  start();
  MPI_Type_vector(256, 1, 2, MPI_FLOAT, &column);
  MPI_Type_commit(&column);
  measure("8 bytes one way by `Isend`, `Irecv` and `Wait`", 2, non_blocking);
  measure("8 bytes one way from `ANY_SOURCE`", 2, any_source);
  measure("A column of 256 floats into a column, one way", 2, strided);
  measure("`Sendrecv` of 8 bytes round a ring", size, ring);
  measure("`Barrier`", size, barrier);
  measure("`Allreduce` of one float", size, sum);
  measure("`Allgather` of one float", size, gather);
  return MPI_Finalize();
}
