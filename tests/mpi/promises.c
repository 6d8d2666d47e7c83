/* What the standard promises and Open MPI does not all keep. An argument aliases two buffers. */
#include <assert.h>

#include "show.h"

/* On so short a periodic axis one rank is both neighbours, and each block still has its side. */
static void tell_neighbours_apart(void) {
  MPI_Comm ring;
  int length = size < 2 ? 1 : 2, own[2] = {2 * rank, 2 * rank + 1}, got[2];
  MPI_Cart_create(WORLD, 1, &length, (int[]){1}, 0, &ring);
  if (ring == MPI_COMM_NULL) return;
  MPI_Neighbor_alltoall(own, 1, MPI_INT, got, 1, MPI_INT, ring);
  int other = length - 1 - rank;
  assert(got[0] == 2 * other + 1 && got[1] == 2 * other);
}

static void leave_errors_alone(void) {
  MPI_Status status = {.MPI_ERROR = 77};
  MPI_Request request;
  MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  MPI_Waitall(1, &request, &status);
  assert(status.MPI_ERROR == 77);
}

/* Every size of mesh has its own pattern of partners. */
static void meet_in_lockstep(void) {
  for (int round = 0; round < 3; round++) {
    int own = rank * rank + round, sum, expected = 0;
    char byte = own, bytes[128];
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(&byte, 1, MPI_CHAR, bytes, 1, MPI_CHAR, WORLD);
    for (int each = 0; each < size; each++) {
      expected += each * each + round;
      assert(bytes[each] == (char)(each * each + round));
    }
    assert(sum == expected);
  }
}

int main(int count, char **arguments) {
  start();
  if (count > 1) MPI_Allreduce(&next, &next, 1, MPI_INT, MPI_SUM, WORLD);
  tell_neighbours_apart();
  leave_errors_alone();
  meet_in_lockstep();
  return MPI_Finalize();
}
