/* What the MPI test programs share. Each line starts with its rank, so that sorting by that gives
 * the same text on any MPI. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SHOW(format, ...) printf("%d: " format "\n", rank, __VA_ARGS__)

static int rank, size, next, before;

static void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size;
  before = (rank + size - 1) % size;
}

__attribute__((noinline, unused)) static void fill(int *values, int count, int first) {
  for (int index = 0; index < count; index++) values[index] = first + index;
}

/* Prints a digest that depends on every value and its place. */
__attribute__((noinline, unused)) static void show(const char *what, const int *values, int count) {
  unsigned digest = 0;
  for (int index = 0; index < count; index++) digest = digest * 31 + values[index];
  SHOW("%s %d .. %d %08x", what, values[0], values[count - 1], digest);
}

/* A random number below `limit`. Every rank draws the same ones, on any MPI. */
__attribute__((noinline, unused)) static int below(int limit) {
  static unsigned state = 1;
  state = state * 1664525 + 1013904223;
  unsigned fraction = state >> 16;
  return (fraction * limit) >> 16;
}
