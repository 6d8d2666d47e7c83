/* Every PE sends each a block of its own. */
#include "bench.h"

int main(void) {
  START;
  BUFFERS;
  EACH_SIZE(most) {
    unsigned bytes = block_size(most);
    ROW("alltoall", bytes, shmem_alltoall64(dest, source, bytes / 8, ALL_PES, SYNC), ,
        came_from_all(dest, me * bytes / 4, bytes / 4));
  }
  shmem_finalize();
}
