/* The non-blocking collectives that move blocks, all under way at once. */
#include "show.h"

enum { MOST = 5, CALLS = 9, ROOM = 3 * MOST };

int main(void) {
  static int own[ROOM], got[CALLS][ROOM], counts[MOST], offsets[MOST], ones[MOST], bytes[MOST];
  MPI_Datatype types[MOST], spaced;
  MPI_Request requests[CALLS];
  start();
  fill(own, ROOM, 100 * rank);
  fill(got[7], ROOM, -100 * rank);
  for (int each = 0; each < size; each++) {
    counts[each] = each % 3, offsets[each] = 3 * (size - 1 - each);
    ones[each] = 1, bytes[each] = 8 * each, types[each] = MPI_INT;
  }
  MPI_Type_vector(2, 1, 2, MPI_INT, &spaced);
  MPI_Type_commit(&spaced);
  MPI_Igather(own, 2, MPI_INT, got[0], 1, spaced, 1, WORLD, requests);
  MPI_Igatherv(own, rank % 3, MPI_INT, got[1], counts, offsets, MPI_INT, 0, WORLD, requests + 1);
  MPI_Iscatter(own, 1, spaced, got[2], 2, MPI_INT, size - 1, WORLD, requests + 2);
  MPI_Iscatterv(own, counts, offsets, MPI_INT, got[3], rank % 3, MPI_INT, 2, WORLD, requests + 3);
  MPI_Iallgather(own, 3, MPI_INT, got[4], 3, MPI_INT, WORLD, requests + 4);
  MPI_Iallgatherv(own, rank % 3, MPI_INT, got[5], counts, offsets, MPI_INT, WORLD, requests + 5);
  MPI_Ialltoall(own, 2, MPI_INT, got[6], 2, MPI_INT, WORLD, requests + 6);
  MPI_Ialltoallv(MPI_IN_PLACE, ones, offsets, MPI_INT, got[7], ones, offsets, MPI_INT, WORLD, requests + 7);
  MPI_Ialltoallw(own, ones, bytes, types, got[8], ones, bytes, types, WORLD, requests + 8);
  MPI_Barrier(WORLD);
  MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
  for (int call = 0; call < CALLS; call++) show("blocks", got[call], ROOM);
  return MPI_Finalize();
}
