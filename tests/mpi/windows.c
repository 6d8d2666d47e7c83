/* Puts and gets under each kind of epoch. With an argument, the window lies in DRAM. */
#include "show.h"

enum { COUNT = 48 };

int main(int count, char **arguments) {
  static int data[COUNT];
  int *memory, flag, *flavor;
  MPI_Win window;
  start();
  MPI_Win_allocate(count > 1 ? 40000 : sizeof data, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &flavor, &flag);
  SHOW("allocated %d", flag && *flavor == MPI_WIN_FLAVOR_ALLOCATE);
  fill(memory, COUNT, 1000 * rank);
  fill(data, COUNT, -100 * rank);

  MPI_Datatype column;
  MPI_Type_vector(4, 2, 5, MPI_INT, &column);
  MPI_Type_commit(&column);
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  MPI_Put(data, 20, MPI_INT, next, 1, 20, MPI_INT, window);
  MPI_Put(data, 8, MPI_INT, before, 25, 1, column, window);
  MPI_Put(data, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  show("fence, put", memory, COUNT);
  MPI_Get(data, 24, MPI_INT, before, 20, 24, MPI_INT, window);
  MPI_Get(data + 24, 1, column, next, 3, 1, column, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  show("fence, get", data, COUNT);

  MPI_Group all, origin, target;
  MPI_Win_get_group(window, &all);
  MPI_Group_incl(all, 1, &before, &origin);
  MPI_Group_incl(all, 1, &next, &target);
  for (int round = 0; round < 3; round++) {
    MPI_Win_post(origin, 0, window);
    MPI_Win_start(target, 0, window);
    if (round != 1) MPI_Put(data + round, 9, MPI_INT, next, round, 9, MPI_INT, window);
    MPI_Win_complete(window);
    for (flag = 0; round == 2 && !flag;) MPI_Win_test(window, &flag);
    if (round != 2) MPI_Win_wait(window);
    show("post and start", memory, COUNT);
  }

  // Only the lock keeps the two counts equal.
  MPI_Barrier(WORLD);
  int differences = 0;
  for (int round = 0; round < 4; round++) {
    MPI_Request request;
    MPI_Win_lock(round % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(data, 1, MPI_INT, 0, 46, 1, MPI_INT, window);
    MPI_Rget(data + 1, 1, MPI_INT, 0, 47, 1, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(0, window);
    differences += data[1] != data[0] + 1;
    data[0]++, data[1]++;
    for (int each = 0; each < 2 && round % 2 == 0; each++)
      MPI_Put(data + each, 1, MPI_INT, 0, 46 + each, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
  }
  MPI_Barrier(WORLD);
  MPI_Win_lock_all(0, window);
  MPI_Get(data, 2, MPI_INT, 0, 46, 2, MPI_INT, window);
  MPI_Win_unlock_all(window);
  SHOW("locks %d %d %d", data[0], data[1], differences);
  MPI_Win_free(&window);
  SHOW("freed %d", window == MPI_WIN_NULL);
  return MPI_Finalize();
}
