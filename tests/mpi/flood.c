/* All flood rank 0, which takes their messages a rank at a time, and so has to hold most of them.
 * Prints the cycles for each message. */
#include <assert.h>
#include <ctimer.h>

#include "show.h"

int main(int count, char **arguments) {
  int each = atoi(arguments[1]), message[14];
  start();
  ctimer_start();
  unsigned began = ctimer();
  for (int number = 0; rank > 0 && number < each; number++) {
    /* The first to be served is the slowest. */
    for (unsigned pause = ctimer(); rank == 1 && pause - ctimer() < 2000;) {}
    fill(message, 14, number);
    MPI_Send(message, 14, MPI_INT, 0, number, WORLD);
  }
  for (int from = 1; rank == 0 && from < size; from++)
    for (int number = 0; number < each; number++) {
      MPI_Status status;
      MPI_Recv(message, 14, MPI_INT, from, MPI_ANY_TAG, WORLD, &status);
      assert(status.MPI_TAG == number && message[13] == number + 13);
    }
  if (rank == 0) printf("%d messages %u cycles\n", each, (began - ctimer()) / each / (size - 1));
  return MPI_Finalize();
}
