/* Non-blocking scans and scattered reductions, beside the collectives that need no messages. */
#include "show.h"

enum { MOST = 5, CALLS = 4, ROOM = 4 * MOST };

int main(void) {
  static int own[ROOM], got[CALLS][ROOM], counts[MOST];
  MPI_Request requests[CALLS];
  start();
  fill(own, ROOM, 100 * rank);
  for (int each = 0; each < size; each++) counts[each] = each % 3;
  MPI_Iscan(own, got[0], ROOM, MPI_INT, MPI_SUM, WORLD, requests);
  MPI_Iexscan(own, got[1], 3, MPI_INT, MPI_SUM, WORLD, requests + 1);
  MPI_Ireduce_scatter(own, got[2], counts, MPI_INT, MPI_SUM, WORLD, requests + 2);
  MPI_Ireduce_scatter_block(own, got[3], 4, MPI_INT, MPI_SUM, WORLD, requests + 3);
  // Rank 0 gets to the barrier only if the others move messages while they wait in it.
  if (rank == 0) MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
  if (rank == 0) fill(got[1], 3, 0);
  for (int call = 0; call < CALLS; call++) show("sums", got[call], ROOM);
  return MPI_Finalize();
}
