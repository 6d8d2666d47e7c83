// With SRAM full, every object and early message lies in DRAM, where reads pass writes.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  do { \
    if (!(condition)) { \
      printf("line %d\n", __LINE__); \
      MPI_Abort(MPI_COMM_WORLD, 1); \
    } \
  } while (0)
#define IN_DRAM(pointer) ((uintptr_t)(pointer) >= 0x8e000000)
#define COUNT 6
#define LONG 40

static int rank, size, next, previous;

static void requests(MPI_Comm comm) {
  MPI_Request *all = malloc(2 * COUNT * sizeof *all);
  int out[LONG], in[COUNT][LONG];
  for (int i = 0; i < LONG; i++) out[i] = rank * 100 + i;
  for (int is_early = 0; is_early < 2; is_early++) {
    memset(in, 0, sizeof in);
    for (int i = 0; i < COUNT; i++)
      MPI_Isend(out + i, i % 2 ? LONG - i : 1, MPI_INT, next, i, comm, &all[i]);
    if (is_early) MPI_Barrier(comm);
    for (int i = COUNT; i-- > 0;)
      MPI_Irecv(in[i], LONG, MPI_INT, previous, i, comm, &all[COUNT + i]);
    CHECK(IN_DRAM(all) && IN_DRAM(all[0]));
    MPI_Waitall(2 * COUNT, all, MPI_STATUSES_IGNORE);
    CHECK(all[2 * COUNT - 1] == MPI_REQUEST_NULL);
    for (int i = 0; i < COUNT; i++) CHECK(in[i][0] == previous * 100 + i);
  }

  MPI_Send_init(out, 1, MPI_INT, next, 0, comm, &all[0]);
  MPI_Recv_init(in[0], 1, MPI_INT, previous, 0, comm, &all[1]);
  for (int round = 0; round < 3; round++) {
    out[0] = round;
    MPI_Startall(2, all);
    MPI_Waitall(2, all, MPI_STATUSES_IGNORE);
    CHECK(in[0][0] == round);
  }
  MPI_Status status;
  int is_cancelled;
  MPI_Start(&all[1]);
  MPI_Cancel(&all[1]);
  MPI_Wait(&all[1], &status);
  MPI_Test_cancelled(&status, &is_cancelled);
  CHECK(is_cancelled);
  MPI_Request_free(&all[0]);
  MPI_Request_free(&all[1]);
  MPI_Barrier(comm);
}

static void reductions(MPI_Comm comm) {
  int own[LONG], *sums = malloc(sizeof own);
  for (int i = 0; i < LONG; i++) own[i] = rank + i;
  for (int count = 1; count <= LONG; count += LONG - 1) {
    MPI_Request request;
    MPI_Iallreduce(own, sums, count, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sums[count - 1] == size * (size - 1) / 2 + size * (count - 1));
    MPI_Reduce(own, sums, count, MPI_INT, MPI_MAX, 0, comm);
    CHECK(rank != 0 || sums[count - 1] == size - 1 + count - 1);
  }
}

static void types(MPI_Comm comm) {
  MPI_Datatype pair, picked;
  int lengths[2] = {1, 1}, places[2] = {0, 2}, out[9] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, in[4];
  MPI_Type_indexed(2, lengths, places, MPI_INT, &pair);
  MPI_Type_indexed(1, &places[1], &lengths[0], pair, &picked);
  MPI_Type_free(&pair);
  MPI_Type_commit(&picked);
  MPI_Sendrecv(out, 1, picked, next, 0, in, 4, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
  CHECK(in[0] == 3 && in[1] == 5 && in[2] == 6 && in[3] == 8);
  MPI_Type_free(&picked);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (size_t bytes = 4096; bytes > 0; bytes /= 8)
    for (void *volatile block = NULL; !IN_DRAM(block);) block = malloc(bytes);
  int world_rank, length;
  char name[MPI_MAX_OBJECT_NAME];
  MPI_Comm backwards;
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &backwards);
  MPI_Comm_rank(backwards, &rank);
  MPI_Comm_size(backwards, &size);
  CHECK(IN_DRAM(backwards) && rank == size - 1 - world_rank);
  next = (rank + 1) % size, previous = (rank + size - 1) % size;
  MPI_Comm_set_name(backwards, "backwards");
  MPI_Comm_get_name(backwards, name, &length);
  CHECK(strcmp(name, "backwards") == 0);
  requests(backwards);
  reductions(backwards);
  types(backwards);
  MPI_Comm_free(&backwards);
  MPI_Finalize();
}
