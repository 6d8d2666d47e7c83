/* Random messages of every sort between random ranks, with collectives among them. All ranks go
 * through one script in order, so the program is correct with no buffering. */
#include <assert.h>

#include "show.h"

enum { STEPS = 100, LONGEST = 90, MOST_REQUESTS = 6 };

static MPI_Request requests[MOST_REQUESTS];
static unsigned char buffers[MOST_REQUESTS][LONGEST + 8];
static struct { int step, bytes; unsigned char *data; } awaited[MOST_REQUESTS];
static int pending;
static unsigned digest;

__attribute__((noinline)) static void check(const unsigned char *data, int step, int bytes) {
  for (int index = 0; index < bytes; index++) assert(data[index] == (unsigned char)(step + index));
  digest = digest * 31 + step + bytes;
}

__attribute__((noinline)) static void finish(void) {
  MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
  for (int index = 0; index < pending; index++)
    check(awaited[index].data, awaited[index].step, awaited[index].bytes);
  pending = 0;
}

int main(int count, char **arguments) {
  start();
  for (int step = count > 1 ? atoi(arguments[1]) : STEPS; step > 0; step--) {
    int from = below(size), to = below(size), bytes = below(3) ? below(LONGEST) : 8;
    int send = below(4), receive = below(4), any = below(3), skew = below(8), sum;
    int collective = below(16);
    if (pending == MOST_REQUESTS) finish();
    int whole_words = skew / 4 * 4;
    unsigned char *data = buffers[pending] + (rank == from ? skew : whole_words);
    awaited[pending].step = step;
    awaited[pending].bytes = bytes;
    awaited[pending].data = data;
    for (int index = 0; index < bytes; index++) data[index] = rank == from ? step + index : 0;

    if (collective == 0) {
      MPI_Ibcast(data, bytes, MPI_BYTE, from, WORLD, &requests[pending++]);
    } else if (collective == 1) {
      MPI_Bcast(data, bytes, MPI_BYTE, from, WORLD);
      check(data, step, bytes);
    } else if (collective == 2) {
      MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, to, WORLD);
      assert(rank != to || sum == size * (size - 1) / 2);
    } else if (from != to && rank == from) {
      if (send < 2)
        (send ? MPI_Ssend : MPI_Send)(data, bytes, MPI_BYTE, to, step, WORLD);
      else
        (send == 2 ? MPI_Isend : MPI_Issend)(data, bytes, MPI_BYTE, to, step, WORLD, &requests[pending++]);
    } else if (from != to && rank == to) {
      /* With any tag, the ordering rule alone picks the message. */
      int source = any == 0 ? MPI_ANY_SOURCE : from, tag = any == 1 ? MPI_ANY_TAG : step;
      MPI_Status status;
      if (receive == 1) MPI_Probe(source, tag, WORLD, &status);
      if (receive == 3) {
        MPI_Irecv(data, LONGEST, MPI_BYTE, source, tag, WORLD, &requests[pending++]);
        continue;
      }
      MPI_Recv(data, LONGEST, MPI_BYTE, source, tag, WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &sum);
      assert(status.MPI_SOURCE == from && status.MPI_TAG == step && sum == bytes);
      check(data, step, bytes);
    }
  }
  finish();
  SHOW("%08x", digest);
  return MPI_Finalize();
}
