/* The C library's calls to the host, many times over. It needs no input, so a board can run it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int main(void) {
  enum { COUNT = 12 };
  int *numbers = malloc(COUNT * sizeof *numbers);
  CHECK(numbers);
  for (int i = 0; i < COUNT; i++) {
    char text[32], *end;
    int value = i * 5 % COUNT + 1000 * shmem_my_pe(), scanned;
    CHECK(snprintf(text, sizeof text, "%d %.1f", value, sqrtf(i * i)) == (int)strlen(text));
    CHECK(strtol(text, &end, 10) == value && strtof(end, NULL) == i);
    CHECK(sscanf(text, "%d", &scanned) == 1 && scanned == value);
    numbers[i] = value;
  }
  qsort(numbers, COUNT, sizeof *numbers, by_value);
  for (int i = 0; i < COUNT; i++) CHECK(numbers[i] == i + 1000 * shmem_my_pe());
  free(numbers);
}
