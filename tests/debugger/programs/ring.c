// Each PE should end with its left neighbour's square in `inbox`, but PE 2 puts to the wrong PE.
#include <shmem.h>
#include <stdio.h>

struct point { int x; float y; };

int inbox;
long block[256];
static struct point origin = {3, 0.5f};

static int square(int number) {
  int result = number * number;
  return result;
}

static float scale(struct point point, double factor, int count) {
  float parts[count];
  for (int i = 0; i < count; i++)
    parts[i] = point.y * factor * i;
  return parts[count - 1];
}

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), pes = shmem_n_pes();
  int value = square(me + 1);
  float last = scale(origin, 4.0, me + 2);
  shmem_int_p(&inbox, value, (me + 1) % pes);
  shmem_barrier_all();
  if (me == 2)
    shmem_int_p(&inbox, -7, 1);
  shmem_barrier_all();
  printf("PE %d has %d and %g\n", me, inbox, last);
  static long source[256] = {[200] = 42};
  if (me == 3)
    shmem_long_put_nbi(block, source, 256, 0);
  shmem_finalize();
  return 0;
}
