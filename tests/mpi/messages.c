/* Matching, ordering, requests in all their forms, and buffers in DRAM. */
#include "show.h"

enum { FLOOD = 60, LARGE = 6000 };

static int out[100], in[100];

static void show_status(const char *what, MPI_Status *status) {
  int count;
  MPI_Get_count(status, MPI_INT, &count);
  SHOW("%s from %d tag %d count %d", what, status->MPI_SOURCE, status->MPI_TAG, count);
}

static void matching(void) {
  MPI_Request sends[4];
  MPI_Status status;
  int flag, counts[] = {0, 100, 3, 15}, tags[] = {5, 6, 5, 123456};
  for (int index = 0; index < 4; index++)
    MPI_Isend(out, counts[index], MPI_INT, next, tags[index], WORLD, &sends[index]);
  MPI_Probe(before, 123456, WORLD, &status);
  show_status("probe", &status);
  MPI_Iprobe(MPI_ANY_SOURCE, 7, WORLD, &flag, &status);
  SHOW("iprobe %d", flag);
  for (int index = 0; index < 4; index++) {
    MPI_Recv(in, 100, MPI_INT, before, index ? MPI_ANY_TAG : 6, WORLD, &status);
    show_status("receive", &status);
  }
  show("data", in, 100);
  MPI_Waitall(4, sends, MPI_STATUSES_IGNORE);
  MPI_Sendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 0, in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  SHOW("null %d", status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
  /* Every rank sends first, as many programs do although the standard does not promise it works. */
  MPI_Send(out + 1, 40, MPI_INT, next, 0, WORLD);
  MPI_Recv(in, 40, MPI_INT, before, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(in, 40, MPI_INT, next, 1, before, 1, WORLD, MPI_STATUS_IGNORE);
  show("ring", in, 40);
}

static void requests(void) {
  MPI_Request send, receives[3];
  MPI_Status status;
  int flag, index, count, indices[3], done = 0;
  MPI_Issend(out, 1, MPI_INT, next, 0, WORLD, &send);
  MPI_Test(&send, &flag, &status);
  SHOW("synchronous %d", flag);
  MPI_Barrier(WORLD);
  for (int tag = 0; tag < 3; tag++) MPI_Irecv(in + tag, 1, MPI_INT, before, tag, WORLD, &receives[tag]);
  MPI_Waitany(3, receives, &index, &status);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  MPI_Testall(3, receives, &flag, MPI_STATUSES_IGNORE);
  SHOW("any %d, all %d", index, flag);
  MPI_Barrier(WORLD);
  MPI_Ssend(out + 2, 1, MPI_INT, next, 2, WORLD);
  MPI_Send(out + 1, 1, MPI_INT, next, 1, WORLD);
  for (count = 0; count != MPI_UNDEFINED; done++)
    MPI_Waitsome(3, receives, &count, indices, MPI_STATUSES_IGNORE);
  show("some", in, 3);

  MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, &receives[0]);
  MPI_Cancel(&receives[0]);
  MPI_Wait(&receives[0], &status);
  MPI_Test_cancelled(&status, &flag);
  SHOW("cancelled %d", flag);

  MPI_Send_init(in, 20, MPI_INT, next, 3, WORLD, &receives[0]);
  MPI_Recv_init(in + 20, 20, MPI_INT, before, 3, WORLD, &receives[1]);
  for (int round = 0; round < 2; round++) {
    fill(in, 20, rank + round);
    MPI_Startall(2, receives);
    MPI_Waitall(2, receives, MPI_STATUSES_IGNORE);
    show("persistent", in + 20, 20);
  }
  MPI_Request_free(&receives[0]);
  MPI_Request_free(&receives[1]);
}

/* Rank 0 wants the last message first, so it has to hold all the others. */
static void flood(void) {
  for (int tag = 0; rank == 1 && tag < FLOOD; tag++) MPI_Send(&tag, 1, MPI_INT, 0, tag, WORLD);
  for (int tag = FLOOD - 1; rank == 0 && tag >= 0; tag--)
    MPI_Recv(in + tag, 1, MPI_INT, 1, tag, WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) show("flood", in, FLOOD);
}

/* These blocks do not fit SRAM. */
static void large(void) {
  int *block = malloc(LARGE * sizeof *block);
  fill(block, 300, rank * 1000);
  if (rank == 0) MPI_Send(block + 1, 299, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv(block, 299, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(block, 2, MPI_INT, next, 0, block + 2, 2, MPI_INT, before, 0, WORLD, MPI_STATUS_IGNORE);
  show("large", block, 300);
  free(block);
}

int main(void) {
  start();
  fill(out, 100, rank * 100);
  void (*const parts[])(void) = {matching, requests, flood, large};
  for (int part = 0; part < 4; part++) {
    parts[part]();
    MPI_Barrier(WORLD);
  }
  return MPI_Finalize();
}
