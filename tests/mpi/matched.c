/* Matched probes, received out of order. */
#include "show.h"

int main(void) {
  static int data[40], got[3][40];
  MPI_Request requests[4];
  MPI_Message first, second;
  MPI_Status status, all[4];
  start();
  fill(data, 40, 100 * rank);
  MPI_Isend(data, 40, MPI_INT, next, 5, WORLD, requests);
  MPI_Isend(data + 1, 2, MPI_INT, next, 5, WORLD, requests + 1);
  MPI_Isend(data + 2, 3, MPI_INT, next, 5, WORLD, requests + 2);
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, &status);
  for (int flag = 0; !flag;) MPI_Improbe(before, 5, WORLD, &flag, &second, &status);
  MPI_Recv(got[2], 40, MPI_INT, before, 5, WORLD, &status);
  MPI_Mrecv(got[1], 40, MPI_INT, &second, &status);
  SHOW("from %d with tag %d, %d", status.MPI_SOURCE, status.MPI_TAG, second == MPI_MESSAGE_NULL);
  MPI_Imrecv(got[0], 40, MPI_INT, &first, requests + 3);
  MPI_Waitall(4, requests, all);
  SHOW("from %d with tag %d", all[3].MPI_SOURCE, all[3].MPI_TAG);
  for (int each = 0; each < 3; each++) show("got", got[each], 40);

  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &first, &status);
  SHOW("from nobody %d", first == MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(data, 1, MPI_INT, &first, &status);
  SHOW("from nobody %d", status.MPI_SOURCE == MPI_PROC_NULL);
  return MPI_Finalize();
}
