/* Reductions, scans and the non-blocking collectives. */
#include "show.h"

static int out[60], in[60];

/* Composes affine maps, which does not commute. */
static void compose(void *left, void *right, int *count, MPI_Datatype *type) {
  unsigned(*first)[2] = left, (*second)[2] = right;
  for (int index = 0; index < *count; index++) {
    second[index][1] += first[index][1] * second[index][0];
    second[index][0] *= first[index][0];
  }
}

static void report(const char *what) {
  show(what, in, 60);
  memset(in, 0, sizeof in);
}

int main(void) {
  start();
  for (int index = 0; index < 60; index++) out[index] = (rank * 7 + index * 5) % 11 - 3;
  MPI_Op predefined[] = {MPI_MAX, MPI_MIN, MPI_SUM, MPI_PROD, MPI_LAND, MPI_BAND, MPI_LOR, MPI_BOR, MPI_LXOR, MPI_BXOR};
  for (int op = 0; op < 10; op++) MPI_Allreduce(out, in + op * 6, 6, MPI_INT, predefined[op], WORLD);
  report("operators");

  struct { float value; int rank; } own = {rank % 3, rank}, least, most;
  MPI_Allreduce(&own, &least, 1, MPI_FLOAT_INT, MPI_MINLOC, WORLD);
  MPI_Allreduce(&own, &most, 1, MPI_FLOAT_INT, MPI_MAXLOC, WORLD);
  SHOW("least at %d, most at %d", least.rank, most.rank);

  MPI_Op op;
  MPI_Datatype map;
  MPI_Op_create(compose, 0, &op);
  MPI_Type_contiguous(2, MPI_INT, &map);
  MPI_Type_commit(&map);
  MPI_Reduce(out, in, 30, map, op, size - 1, WORLD);
  report("reduce");
  memcpy(in, out, sizeof in);
  MPI_Reduce(rank == 2 ? MPI_IN_PLACE : out, in, 30, map, op, 2, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, in, 1, map, op, WORLD);
  report("in place");
  MPI_Scan(out, in, 10, map, op, WORLD);
  MPI_Exscan(out, in + 30, 10, map, op, WORLD);
  if (rank == 0) memset(in + 30, 0, 20 * sizeof *in);
  report("scans");
  MPI_Reduce_scatter(out, in, (int[]){3, 0, 20, 1, 2, 3, 4}, MPI_INT, MPI_SUM, WORLD);
  report("reduce and scatter");

  MPI_Request requests[3];
  fill(in, 20, rank);
  MPI_Ibcast(in, 20, MPI_INT, 1, WORLD, &requests[0]);
  MPI_Iallreduce(out, in + 20, 20, map, op, WORLD, &requests[1]);
  MPI_Ibarrier(WORLD, &requests[2]);
  for (int done = 0; !done;) MPI_Test(&requests[2 - rank % 3], &done, MPI_STATUS_IGNORE);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  report("non-blocking");
  return MPI_Finalize();
}
