/* A sleep takes as long as it says, on both clocks. */
#include <ctimer.h>
#include <sys/time.h>
#include <unistd.h>

#include "check.h"

int main(void) {
  struct timeval start, end, slept;
  gettimeofday(&start, NULL);
  CHECK(time(NULL) == 1 && clock() < 1000);
  ctimer_start();
  unsigned int cycles = ctimer();
  usleep(200000);
  cycles -= ctimer();
  gettimeofday(&end, NULL);
  timersub(&end, &start, &slept);
  CHECK(slept.tv_sec == 0 && slept.tv_usec / 1000 == 200 && ctimer_nsec(cycles) / 1000000 == 200);
}
