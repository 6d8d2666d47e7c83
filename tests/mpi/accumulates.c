/* All ranks update rank 0's window at once. With an argument, it lies in DRAM. */
#include "show.h"

enum { COUNT = 40, TICKET = COUNT, OWNER, PAIR, ALL = PAIR + 2 };

int main(int count, char **arguments) {
  static int data[COUNT], old[COUNT];
  int *memory = malloc(count > 1 ? 40000 : ALL * sizeof(int));
  MPI_Win window;
  start();
  fill(memory, ALL, 0);
  MPI_Win_create(memory, ALL * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &window);
  MPI_Datatype column;
  MPI_Type_vector(4, 2, 5, MPI_INT, &column);
  MPI_Type_commit(&column);
  fill(data, COUNT, 10 * rank);

  int one = 1, ticket, unowned = OWNER, owner, pair[2] = {100 + rank % 3, rank};
  MPI_Win_lock_all(0, window);
  MPI_Accumulate(data, COUNT, MPI_INT, 0, 0, COUNT, MPI_INT, MPI_SUM, window);
  MPI_Accumulate(data, 8, MPI_INT, 0, 2, 1, column, MPI_SUM, window);
  MPI_Accumulate(pair, 1, MPI_2INT, 0, PAIR, 1, MPI_2INT, MPI_MAXLOC, window);
  MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, TICKET, MPI_SUM, window);
  MPI_Compare_and_swap(&one, &unowned, &owner, MPI_INT, 0, OWNER, window);
  MPI_Win_flush_all(window);
  int mine[2] = {1 << (ticket - TICKET), owner == OWNER}, sums[2];
  MPI_Allreduce(mine, sums, 2, MPI_INT, MPI_SUM, WORLD);
  SHOW("tickets %x, owners %d", sums[0], sums[1]);
  MPI_Win_sync(window);
  show("sums", memory, ALL);
  MPI_Barrier(WORLD);

  MPI_Request request;
  MPI_Rget_accumulate(data, 1, column, old, 8, MPI_INT, next, 4, 8, MPI_INT, MPI_REPLACE, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Get_accumulate(NULL, 0, MPI_INT, old + 10, 1, column, next, 3, 8, MPI_INT, MPI_NO_OP, window);
  MPI_Win_unlock_all(window);
  show("replaced, and read back", old, COUNT);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
