#include <mpi.h>
#include <stdlib.h>

#include "cases.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

int out[512], in[512];

static void send(int count) {
  if (me == 0) MPI_Send(out, count, MPI_INT, 1, 0, WORLD);
}

static void receive(int count) {
  if (me == 1) MPI_Recv(in, count, MPI_INT, 0, 0, WORLD, IGNORE);
}

__attribute__((noinline)) static void receive_into(int *buffer, int count) {
  MPI_Recv(buffer, count, MPI_INT, 0, 0, WORLD, IGNORE);
  sink = buffer[0];
}

int main(int argc, char **argv) {
  MPI_Request request, other;
  choose(argc, argv);
// case no_finalize: 104; exits without MPI_Finalize
  MPI_Init(&argc, &argv); // here
  MPI_Comm_rank(WORLD, &me);
  CASE(no_finalize) if (!mended) return 0;

// case type: 104; types that do not match; sends 1 MPI_INT; receives 1 MPI_FLOAT
  CASE(type) {
    send(1);
    if (me == 1) MPI_Recv(in, 1, mended ? MPI_INT : MPI_FLOAT, MPI_ANY_SOURCE, 0, WORLD, IGNORE); // here
  }
// case type_out_of_order: 104; sends 1 MPI_FLOAT; receives 1 MPI_INT
  CASE(type_out_of_order) {
    if (me == 0) MPI_Send(out, 1, MPI_FLOAT, 1, 0, WORLD); // here
    send(1);
    if (me == 1) {
      MPI_Irecv(in, 1, mended ? MPI_FLOAT : MPI_INT, 0, 0, WORLD, &request); // here
      MPI_Irecv(in + 1, 1, MPI_INT, 0, 0, WORLD, &other);
      MPI_Wait(&other, IGNORE);
      MPI_Wait(&request, IGNORE);
    }
  }
// case bytes: 0; note: types that do not match
  CASE(bytes) {
    send(1);
    if (me == 1) MPI_Recv(in, 4, mended ? MPI_INT : MPI_BYTE, 0, 0, WORLD, IGNORE); // here
  }
// case unreceived: 104; never received; tag 7 to rank 1
  CASE(unreceived) {
    if (me == 0) MPI_Send(out, 1, MPI_INT, 1, 7, WORLD); // here
    if (me == 1 && mended) MPI_Recv(in, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, IGNORE);
  }
// case leak: 104; a leaked request
  CASE(leak) {
    send(1);
    if (me == 1) MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request); // here
    if (me == 1 && mended) MPI_Wait(&request, IGNORE);
  }
// case reuse: 104; use of byte 4 of `out` on PE 0 during a non-blocking call
  CASE(reuse) {
    receive(2);
    if (me == 0) {
      MPI_Isend(out, 2, MPI_INT, 1, 0, WORLD, &request); // here
      out[1 + mended] = out[0]; // here
      MPI_Wait(&request, IGNORE);
    }
  }
// case early: 104; use of `in` on PE 1 during a non-blocking call
  CASE(early) {
    send(512);
    if (me == 1) {
      MPI_Irecv(in, 512, MPI_INT, 0, 0, WORLD, &request); // here
      for (int done = !mended; !done;) MPI_Test(&request, &done, IGNORE);
      sink = in[0]; // here
      MPI_Wait(&request, IGNORE);
    }
  }
// case shared_buffer: 104; during a non-blocking call
  CASE(shared_buffer) {
    send(1), send(1);
    if (me == 1) {
      MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request); // here
      MPI_Recv(in + mended, 1, MPI_INT, 0, 0, WORLD, IGNORE); // here
      MPI_Wait(&request, IGNORE);
    }
  }
// case overrun: 104; beyond the end of `two` on PE 1, a variable of 8 bytes
  CASE(overrun) {
    int two[2];
    send(2);
    if (me == 1) MPI_Recv(two, mended ? 2 : 6, MPI_INT, 0, 0, WORLD, IGNORE); // here
  }
// case overrun_in_a_callee: 104; beyond the end of `three` on PE 1; receive_into; `three` on PE 0
  CASE(overrun_in_a_callee) {
    int three[3];
    send(2);
    if (me == 1) receive_into(three, 4 - mended);
    if (me == 0) MPI_Send(three + 1, mended ? 0 : 3, MPI_INT, 1, 0, WORLD); // here
    receive(3);
  }
// case vector: 104; a block of 36 bytes; overruns it by 4 bytes
  CASE(vector) {
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 3, MPI_INT, &column);
    MPI_Type_commit(&column);
    if (me == 0) MPI_Send(calloc(9 + mended, 4), 1, column, 1, 0, WORLD); // here
    receive(4);
  }
// case both_send: 0; note: a send that relies on buffering; Rank 0 sends; Rank 1 sends
  CASE(both_send) if (me < 2) {
    if (mended) receive(512);
    MPI_Send(out, 512, MPI_INT, !me, 0, WORLD); // here
    if (!mended || me == 0) MPI_Recv(in, 512, MPI_INT, !me, 0, WORLD, IGNORE);
  }
// case across_a_barrier: 0; note: a send that relies on buffering
  CASE(across_a_barrier) {
    if (me == 0) MPI_Send(out, 1, MPI_INT, 1, 0, WORLD); // here
    if (!mended) MPI_Barrier(WORLD);
    receive(1);
  }
// case tag: 103; waits for tag 11 from rank 0; holds tag 0 from rank 0
  CASE(tag) {
    send(1);
    if (me == 1) MPI_Recv(in, 1, MPI_INT, 0, mended ? 0 : 11, WORLD, IGNORE); // here
  }
// case synchronous: 103; has no receive for tag 3 to rank 1; holds tag 3 from rank 0
  CASE(synchronous) {
    if (me == 0) MPI_Ssend(out, 1, MPI_INT, 1, mended ? 0 : 3, WORLD); // here
    receive(1);
  }
// case truncate: 101; MPI_Recv
  CASE(truncate) {
    send(6);
    if (me == 1) MPI_Recv(in, mended ? 6 : 2, MPI_INT, 0, 0, WORLD, IGNORE); // here
  }
// case rank: 101; MPI_Send
  CASE(rank) if (me == 3) MPI_Send(out, 1, MPI_INT, mended ? MPI_PROC_NULL : 4, 0, WORLD); // here
  return MPI_Finalize();
}
