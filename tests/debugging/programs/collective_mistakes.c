#include <mpi.h>
#include <stdlib.h>

#include "cases.h"

#define WORLD MPI_COMM_WORLD

int out[8], in[1100], six[6];

int main(int argc, char **argv) {
  choose(argc, argv);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  int is_odd = me == 2 && !mended;

// case count: 104; rank 3 differs in count; gives 2 MPI_INT; gives 1 MPI_INT
  CASE(count) MPI_Bcast(in, 1 + (me == 3 && !mended), MPI_INT, 0, WORLD); // here
// case long_count: 101; rank 2 differs in count; gives 1100 MPI_INT
  CASE(long_count) MPI_Bcast(in, is_odd ? 1100 : 1000, MPI_INT, 0, WORLD); // here
// case type: 104; rank 2 differs in type; MPI_FLOAT
  CASE(type) MPI_Bcast(in, 1, is_odd ? MPI_FLOAT : MPI_INT, 0, WORLD); // here
// case root: 104; the ranks differ in root
  CASE(root) MPI_Bcast(in, 1, MPI_INT, mended ? 0 : me, WORLD); // here
// case operator: 104; rank 2 differs in operator; gives MPI_MAX; gives MPI_SUM
  CASE(operator) MPI_Allreduce(out, in, 1, MPI_INT, is_odd ? MPI_MAX : MPI_SUM, WORLD); // here
// case skip: 104; rank 0 never joins one
  CASE(skip) if (me || mended) MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 0, WORLD); // here
// case kind: 104; rank 0 differs in kind
  CASE(kind) {
    if (me == 0 && !mended) MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 1, WORLD); // here
    else MPI_Gather(out, 0, MPI_INT, in, 0, MPI_INT, 0, WORLD); // here
  }
// case in_a_half: 104; in communicator; rank 1 differs in count
  CASE(in_a_half) {
    MPI_Comm half;
    MPI_Comm_split(WORLD, me / 2, 0, &half);
    MPI_Bcast(in, 1 + me / 2 + (me == 3 && !mended), MPI_INT, 0, half); // here
  }
// case gather: 104; beyond the end of `six`; overruns it by 8 bytes
  CASE(gather) MPI_Gather(out, 2, MPI_INT, mended ? in : six, 2, MPI_INT, 0, WORLD); // here
// case varying: 104; the block from rank 2 to rank 0 has two counts
  int counts[] = {1, 1, 2, 2}, offsets[] = {0, 1, 2, 4};
  CASE(varying) MPI_Gatherv(out, counts[me] - is_odd, MPI_INT, six, counts, offsets, MPI_INT, 0, WORLD); // here
// case offset: 104; beyond the end of `six`; overruns it by 4 bytes
  offsets[3] += !mended;
  CASE(offset) MPI_Scatterv(six, counts, offsets, MPI_INT, in, counts[me], MPI_INT, 0, WORLD); // here
// case unwritten: 104; never written
  CASE(unwritten) {
    int *operands = malloc(8);
    operands[0] = 1;
    MPI_Allreduce(operands, in, 2 - mended, MPI_INT, MPI_SUM, WORLD); // here
  }
// case early: 104; during a non-blocking call
  CASE(early) {
    MPI_Request request;
    MPI_Ibcast(in, 1, MPI_INT, 0, WORLD, &request); // here
    sink = in[mended]; // here
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
