/* The neighbourhood collectives in both forms, on copies that MPI_Comm_idup makes all at once. */
#include "show.h"

enum { SIDES = 4, ROOM = 3 * SIDES, CALLS = 5 };

static int own[ROOM], got[CALLS][ROOM];

static void show_all(void) {
  for (int call = 0; call < CALLS; call++) show("blocks", got[call], ROOM);
  memset(got, 0, sizeof got);
}

static void swap_blocks(MPI_Comm grid) {
  static const int counts[SIDES] = {2, 2, 2, 2}, offsets[SIDES] = {9, 0, 6, 3};
  static const MPI_Aint bytes[SIDES] = {0, 36, 12, 24};
  MPI_Datatype ints[SIDES] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
  MPI_Request requests[CALLS];
  MPI_Neighbor_allgather(own, 3, MPI_INT, got[0], 3, MPI_INT, grid);
  MPI_Neighbor_allgatherv(own, 2, MPI_INT, got[1], counts, offsets, MPI_INT, grid);
  MPI_Neighbor_alltoall(own, 3, MPI_INT, got[2], 3, MPI_INT, grid);
  MPI_Neighbor_alltoallv(own + 1, counts, offsets, MPI_INT, got[3], counts, offsets, MPI_INT, grid);
  MPI_Neighbor_alltoallw(own, counts, bytes, ints, got[4] + 1, counts, bytes, ints, grid);
  show_all();
  MPI_Ineighbor_allgather(own, 3, MPI_INT, got[0], 3, MPI_INT, grid, requests);
  MPI_Ineighbor_allgatherv(own, 2, MPI_INT, got[1], counts, offsets, MPI_INT, grid, requests + 1);
  MPI_Ineighbor_alltoall(own, 3, MPI_INT, got[2], 3, MPI_INT, grid, requests + 2);
  MPI_Ineighbor_alltoallv(own + 1, counts, offsets, MPI_INT, got[3], counts, offsets, MPI_INT, grid, requests + 3);
  MPI_Ineighbor_alltoallw(own, counts, bytes, ints, got[4] + 1, counts, bytes, ints, grid, requests + 4);
  MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
  show_all();
}

int main(void) {
  MPI_Comm ring, square, copies[3];
  MPI_Request requests[3];
  start();
  fill(own, ROOM, 100 * rank + 1);
  MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
  MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &square);
  int count = square == MPI_COMM_NULL ? 2 : 3;
  for (int each = 0; each < count; each++)
    MPI_Comm_idup(each < 2 ? ring : square, copies + each, requests + each);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  for (int each = 1; each < count; each++) swap_blocks(copies[each]);

  // A message stays in its own copy.
  for (int each = 0; each < 2; each++) MPI_Isend(own + each, 1, MPI_INT, next, 0, copies[each], requests + each);
  for (int each = 0; each < 2; each++) MPI_Recv(got[0] + each, 1, MPI_INT, before, 0, copies[1 - each], MPI_STATUS_IGNORE);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  show("apart", got[0], 2);
  return MPI_Finalize();
}
