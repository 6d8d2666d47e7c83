// Overloads, rocSHMEM's names, and a routine that the program replaces to profile it.
#include <pshmem.h>
#include <roc_shmem/roc_shmem.hpp>

#include "check.h"

using namespace rocshmem;

static int quiets;

extern "C" void shmem_quiet() {
  quiets++;
  pshmem_quiet();
}

int main() {
  roc_shmem_init();
  int me = roc_shmem_my_pe(), next = (me + 1) % roc_shmem_n_pes();
  auto *value = static_cast<unsigned long *>(roc_shmem_malloc(sizeof(long)));
  shmem_atomic_or(value, me + 1, next);
  shmem_quiet();
  CHECK(roc_shmem_ctx_ulong_g(ROC_SHMEM_CTX_DEFAULT, value, next) == me + 1u && quiets == 1);
  roc_shmem_finalize();
}
