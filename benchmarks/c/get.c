/* Every PE gets from the next. */
#include "bench.h"

int main(void) {
  START;
  BUFFERS;
  EACH_SIZE(bytes) {
    ROW("get", bytes, shmem_get64(dest, source, bytes / 8, next), , came_from(dest, next, 0, 0, bytes / 4));
    ROW("get_nbi", bytes, shmem_get64_nbi(dest, source, bytes / 8, next), shmem_quiet(),
        came_from(dest, next, 0, 0, bytes / 4));
  }
  shmem_finalize();
}
