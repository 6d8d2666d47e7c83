/* Every PE gathers a block from each. */
#include "bench.h"

int main(void) {
  START;
  BUFFERS;
  EACH_SIZE(most) {
    unsigned bytes = block_size(most);
    ROW("collect", bytes, shmem_collect64(dest, source, bytes / 8, ALL_PES, SYNC), ,
        came_from_all(dest, 0, bytes / 4));
  }
  shmem_finalize();
}
