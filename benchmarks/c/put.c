/* Every PE puts to the next. */
#include "bench.h"

int main(void) {
  START;
  BUFFERS;
  EACH_SIZE(bytes) {
    ROW("put", bytes, shmem_put64(dest, source, bytes / 8, next), , came_from(dest, previous, 0, 0, bytes / 4));
    ROW("put_nbi", bytes, shmem_put64_nbi(dest, source, bytes / 8, next), shmem_quiet(),
        came_from(dest, previous, 0, 0, bytes / 4));
  }
  shmem_finalize();
}
