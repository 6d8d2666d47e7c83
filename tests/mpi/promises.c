/* What the standard promises and Open MPI does not all keep. An argument aliases two buffers. */
#include <assert.h>

#include "show.h"

static int is_cancelled(MPI_Request *request) {
  MPI_Status status;
  int flag;
  MPI_Cancel(request);
  MPI_Wait(request, &status);
  MPI_Test_cancelled(&status, &flag);
  return flag;
}

static void cancel_sends(void) {
  static int data[100];
  MPI_Request requests[3];
  int is_there;
  MPI_Issend(data, 1, MPI_INT, next, 0, WORLD, requests);
  MPI_Isend(data, 100, MPI_INT, next, 0, WORLD, requests + 1);
  assert(is_cancelled(requests + 1) && is_cancelled(requests));
  MPI_Barrier(WORLD);
  MPI_Iprobe(before, 0, WORLD, &is_there, MPI_STATUS_IGNORE);
  assert(!is_there);

  // Either the cancel or the receive succeeds, never both.
  MPI_Irecv(data, 50, MPI_INT, before, 1, WORLD, requests);
  MPI_Isend(data + 50, 50, MPI_INT, next, 1, WORLD, requests + 1);
  int own = is_cancelled(requests + 1), theirs;
  MPI_Sendrecv(&own, 1, MPI_INT, next, 2, &theirs, 1, MPI_INT, before, 2, WORLD, MPI_STATUS_IGNORE);
  assert(is_cancelled(requests) == theirs);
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
  cancel_sends();
  leave_errors_alone();
  meet_in_lockstep();
  return MPI_Finalize();
}
