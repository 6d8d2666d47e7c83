/* Bad input gives MPI's error classes. With an argument the first is fatal; with two, one aborts. */
#include "show.h"

#define EXPECT(class, call) expect(#class, class, call)

static void expect(const char *name, int wanted, int code) {
  int class;
  MPI_Error_class(code, &class);
  SHOW("%s %s", name, class == wanted ? "yes" : "NO");
}

static void handler(MPI_Comm *comm, int *code, ...) { expect("handled", MPI_ERR_RANK, *code); }

int main(int count, char **arguments) {
  static int data[100];
  start();
  if (count == 3) return rank == 1 ? MPI_Abort(WORLD, 7) : MPI_Barrier(WORLD);
  if (count == 1) MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  EXPECT(MPI_ERR_RANK, MPI_Send(data, 1, MPI_INT, size, 0, WORLD));
  EXPECT(MPI_ERR_RANK, MPI_Recv(data, 1, MPI_INT, -7, 0, WORLD, MPI_STATUS_IGNORE));
  EXPECT(MPI_ERR_TAG, MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD));
  EXPECT(MPI_ERR_COUNT, MPI_Send(data, -1, MPI_INT, 0, 0, WORLD));
  EXPECT(MPI_ERR_TYPE, MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
  EXPECT(MPI_ERR_COMM, MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
  EXPECT(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
  EXPECT(MPI_ERR_ROOT, MPI_Bcast(data, 1, MPI_INT, size, WORLD));
  EXPECT(MPI_ERR_OP, MPI_Allreduce(data, data + 1, 1, MPI_FLOAT, MPI_BAND, WORLD));
  MPI_Datatype uncommitted;
  MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);
  EXPECT(MPI_ERR_TYPE, MPI_Send(data, 1, uncommitted, 0, 0, WORLD));

  for (int length = 2; length <= 50; length += 48) {
    MPI_Request request;
    fill(data, 100, 0);
    MPI_Isend(data, length, MPI_INT, next, 0, WORLD, &request);
    EXPECT(MPI_ERR_TRUNCATE, MPI_Recv(data + 50, length - 1, MPI_INT, before, 0, WORLD, MPI_STATUS_IGNORE));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    SHOW("beyond the buffer: %d", data[50 + length - 1]);
  }

  MPI_Errhandler own;
  MPI_Comm_create_errhandler(handler, &own);
  MPI_Comm_set_errhandler(WORLD, own);
  MPI_Send(data, 1, MPI_INT, size, 0, WORLD);
  return MPI_Finalize();
}
