/* A sleep takes as long as it says, on every clock. */
#include <ctimer.h>
#include <shmemx.h>
#include <sys/time.h>
#include <unistd.h>

#include "check.h"

int main(void) {
  struct timeval start, end, slept;
  gettimeofday(&start, NULL);
  CHECK(time(NULL) == 1 && clock() < 1000);
  double seconds = shmemx_wtime();
  ctimer_start();
  unsigned int cycles = ctimer();
  usleep(200000);
  cycles -= ctimer();
  gettimeofday(&end, NULL);
  CHECK((int)((shmemx_wtime() - seconds) * 1000) == 200);
  timersub(&end, &start, &slept);
  CHECK(slept.tv_sec == 0 && slept.tv_usec / 1000 == 200 && ctimer_nsec(cycles) / 1000000 == 200);
}
