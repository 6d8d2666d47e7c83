/* Built with -fsigned-char, which the library itself is not. */
#include <pshmem.h>
#include <shmemx.h>

#include "check.h"

int main(void) {
  static char mine, least;
  mine = shmem_my_pe() - 1;
  shmem_barrier_all();
  CHECK(shmem_char_g(&mine, 0) == -1 && shmem_g(SHMEM_CTX_DEFAULT, &mine, 0) == -1);
  CHECK(pshmem_char_g(&mine, 0) == -1 && shmemx_atomic_fetch_max(&mine, -5, 0) == -1);
  shmem_char_min_reduce(SHMEM_TEAM_WORLD, &least, &mine, 1);
  CHECK(least == -1 && shmem_test(&least, SHMEM_CMP_LT, 0));
}
