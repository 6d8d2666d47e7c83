/* PE 0 broadcasts. */
#include "bench.h"

int main(void) {
  START;
  BUFFERS;
  EACH_SIZE(bytes) {
    ROW("broadcast", bytes, shmem_broadcast64(dest, source, bytes / 8, 0, ALL_PES, SYNC), ,
        me == 0 || came_from(dest, 0, 0, 0, bytes / 4));
  }
  shmem_finalize();
}
