// Overloads, rocSHMEM's names, and a routine that the program replaces to profile it.
#include <pshmem.h>
#include <roc_shmem.hpp>
#include <rocshmem/rocshmem.hpp>

#include "check.h"

using namespace rocshmem;

static int quiets;

extern "C" void shmem_quiet() {
  quiets++;
  pshmem_quiet();
}

static void collectives_with_a_context(int me, int n) {
  static long pSync[ROC_SHMEM_BCAST_SYNC_SIZE];
  static short from[3], to[3], pWrk[ROCSHMEM_REDUCE_MIN_WRKDATA_SIZE];
  const roc_shmem_ctx_t context = ROC_SHMEM_CTX_DEFAULT;
  for (short &value : from) value = me + 1;
  roc_shmem_ctx_short_broadcast(context, to, from, 3, n - 1, 0, 0, n, pSync);
  CHECK(to[2] == (me == n - 1 ? 0 : n));
  rocshmem_ctx_short_broadcast(context, ROCSHMEM_TEAM_WORLD, to, from, 3, 0);
  CHECK(to[2] == 1);
  roc_shmem_ctx_short_max_to_all(context, to, from, 1, 0, 0, n, pWrk, pSync);
  roc_shmem_ctx_short_sum_to_all(context, ROC_SHMEM_TEAM_WORLD, to + 1, from, 1);
  int status = rocshmem_ctx_short_and_reduce(context, ROCSHMEM_TEAM_WORLD, to + 2, from, 1);
  CHECK(to[0] == n && to[1] == n * (n + 1) / 2 && to[2] == (n == 1) && status == ROCSHMEM_SUCCESS);
  rocshmem_cmps comparison = ROCSHMEM_CMP_EQ;
  CHECK(rocshmem_short_test(to, comparison, n));
}

int main() {
  roc_shmem_init();
  int me = roc_shmem_my_pe(), next = (me + 1) % roc_shmem_n_pes();
  auto *value = static_cast<unsigned long *>(roc_shmem_malloc(sizeof(long)));
  shmem_atomic_or(value, me + 1, next);
  shmem_quiet();
  CHECK(roc_shmem_ctx_ulong_g(ROC_SHMEM_CTX_DEFAULT, value, next) == me + 1u && quiets == 1);
  collectives_with_a_context(me, roc_shmem_n_pes());
  roc_shmem_finalize();
}
