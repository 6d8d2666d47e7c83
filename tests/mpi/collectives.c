/* The collectives that move data, in place and not, and with a message crossing a barrier. */
#include "show.h"

static int out[200], in[200], counts[16], offsets[16];

static void report(const char *what) {
  show(what, in, 200);
  memset(in, 0, sizeof in);
}

int main(void) {
  start();
  int root = size - 2, mine = rank % 3 * 9;
  fill(out, 200, rank * 1000);
  for (int other = 0; other < size; other++) {
    counts[other] = other % 3 * 9;
    offsets[other] = (size - 1 - other) * 20;
  }

  MPI_Request request;
  MPI_Isend(out, 50, MPI_INT, next, 0, WORLD, &request);
  if (rank % 2) MPI_Barrier(WORLD);
  MPI_Recv(in, 50, MPI_INT, before, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank % 2 == 0) MPI_Barrier(WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Bcast(in, 30, MPI_INT, root, WORLD);
  report("bcast");
  MPI_Gather(out, 20, MPI_INT, in, 20, MPI_INT, root, WORLD);
  report("gather");
  MPI_Gatherv(rank == root ? MPI_IN_PLACE : out, mine, MPI_INT, in, counts, offsets, MPI_INT, root, WORLD);
  report("gatherv");
  MPI_Scatter(out, 3, MPI_INT, in, 3, MPI_INT, 0, WORLD);
  report("scatter");
  MPI_Scatterv(out, counts, offsets, MPI_INT, in, mine, MPI_INT, root, WORLD);
  report("scatterv");
  MPI_Allgather(out, 17, MPI_INT, in, 17, MPI_INT, WORLD);
  report("allgather");
  fill(in + offsets[rank], mine, rank);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, WORLD);
  report("allgatherv");
  MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, in, 20, MPI_INT, WORLD);
  report("alltoall");
  int from_each[16];
  for (int other = 0; other < size; other++) from_each[other] = mine;
  MPI_Alltoallv(out, counts, offsets, MPI_INT, in, from_each, offsets, MPI_INT, WORLD);
  report("alltoallv");

  MPI_Datatype strided, column;
  MPI_Type_vector(16, 1, size, MPI_INT, &strided);
  MPI_Type_create_resized(strided, 0, sizeof(int), &column);
  MPI_Type_commit(&column);
  MPI_Gather(out, 16, MPI_INT, in, 1, column, 0, WORLD);
  report("columns");
  return MPI_Finalize();
}
