/* Groups, and communicators of every origin. */
#include "show.h"

static void describe(const char *what, MPI_Comm comm) {
  int own = -1, members = 0, first = rank, likeness = MPI_UNEQUAL;
  if (comm != MPI_COMM_NULL) {
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &members);
    MPI_Bcast(&first, 1, MPI_INT, 0, comm);
    MPI_Comm_compare(comm, WORLD, &likeness);
  }
  SHOW("%s: %d of %d, first %d, congruent %d, similar %d", what, own, members, first,
       likeness == MPI_CONGRUENT, likeness == MPI_SIMILAR);
}

int main(void) {
  start();
  MPI_Comm copy, comm, grid, row;
  MPI_Comm_dup(WORLD, &copy);
  describe("dup", copy);
  int heard[2];
  MPI_Send((int[]){1}, 1, MPI_INT, next, 0, copy);
  MPI_Send((int[]){2}, 1, MPI_INT, next, 0, WORLD);
  MPI_Recv(heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(heard + 1, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, MPI_STATUS_IGNORE);
  show("contexts", heard, 2);
  MPI_Comm_free(&copy);
  describe("self", MPI_COMM_SELF);
  MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : rank % 2, -rank / 3, &comm);
  describe("split", comm);
  MPI_Comm_split(WORLD, 0, -rank, &comm);
  describe("backwards", comm);

  MPI_Group all, some, others, both;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 2, (int[]){3, 0}, &some);
  MPI_Group_range_excl(all, 1, (int[][3]){{0, size - 1, 2}}, &others);
  MPI_Group_union(some, others, &both);
  MPI_Comm_create(WORLD, both, &comm);
  describe("create", comm);

  int lengths[] = {0, 0, 0}, coordinates[2], source, destination, wrapped;
  MPI_Dims_create(72, 3, lengths);
  show("dims", lengths, 3);
  MPI_Cart_create(WORLD, 2, (int[]){2, size / 2}, (int[]){0, 1}, 0, &grid);
  describe("grid", grid);
  if (grid != MPI_COMM_NULL) {
    MPI_Cart_coords(grid, rank, 2, coordinates);
    MPI_Cart_rank(grid, (int[]){1, -1}, &wrapped);
    SHOW("at %d %d; the corner is %d", coordinates[0], coordinates[1], wrapped);
    for (int axis = 0; axis < 2; axis++) {
      MPI_Cart_shift(grid, axis, 1, &source, &destination);
      SHOW("shift %d %d", source == MPI_PROC_NULL ? -9 : source, destination == MPI_PROC_NULL ? -9 : destination);
    }
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    describe("row", row);
  }
  return MPI_Finalize();
}
