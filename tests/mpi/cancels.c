/* Cancelling sends, which Open MPI cannot. */
#include <assert.h>
#include <shmem.h>

#include "show.h"

static int data[100];

static int is_cancelled(MPI_Request *request) {
  MPI_Status status;
  int flag;
  MPI_Cancel(request);
  MPI_Wait(request, &status);
  MPI_Test_cancelled(&status, &flag);
  return flag;
}

/* Rank 0 cancels offers that wait for their slot, lie in it, or are held. Meanwhile their receiver
 * is in SHMEM's barrier, where it moves no messages. */
static void need_no_help(int are_held) {
  MPI_Request requests[2];
  int is_there;
  if (rank == 0) {
    MPI_Issend(data, 1, MPI_INT, next, 0, WORLD, requests);
    MPI_Isend(data, 100, MPI_INT, next, 1, WORLD, requests + 1);
  }
  if (are_held && before == 0) MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE);
  if (are_held) MPI_Barrier(WORLD);
  shmem_barrier_all();
  if (rank == 0) assert(is_cancelled(requests + 1) && is_cancelled(requests));
  shmem_barrier_all();
  MPI_Iprobe(before, MPI_ANY_TAG, WORLD, &is_there, MPI_STATUS_IGNORE);
  assert(!is_there);
  MPI_Barrier(WORLD);
}

/* Either the cancel or the receive succeeds, never both, however they fall in time. A second
 * message tells the receiver which it was. */
static void race(int delay, int by_probe) {
  MPI_Request requests[2];
  MPI_Message message;
  MPI_Status status;
  MPI_Barrier(WORLD);
  if (rank == 0) {
    MPI_Isend(data, 50, MPI_INT, 1, 0, WORLD, requests);
    for (volatile int turn = 0; turn < delay; turn++) continue;
    data[0] = is_cancelled(requests);
    MPI_Send(data, 1, MPI_INT, 1, 1, WORLD);
  } else if (rank == 1) {
    for (volatile int turn = 0; turn < 40; turn++) continue;
    if (by_probe) {
      MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
      MPI_Mrecv(data, 50, MPI_INT, &message, &status);
    } else {
      MPI_Recv(data, 50, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
    }
    int has_come = status.MPI_TAG == 0;
    if (has_come) MPI_Recv(data, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    assert(data[0] == !has_come);
    putchar(has_come ? 'R' : 'C');
  }
}

int main(void) {
  start();
  for (int are_held = 0; are_held < 2; are_held++) need_no_help(are_held);
  for (int by_probe = 0; by_probe < 2 && size > 1; by_probe++) {
    for (int delay = 0; delay < 100; delay++) race(delay, by_probe);
    if (rank == 1) putchar('\n');
  }
  return MPI_Finalize();
}
