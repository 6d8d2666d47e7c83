/* rocSHMEM's host side. It has had two prefixes, so whoever includes this defines ESHMEM_ROC and
 * ESHMEM_ROC_CONSTANT to put one before a name.
 */
#include <eshmem/constants.h>
/* Programs count on HIP's headers to bring these in. */
#include <stdlib.h>
#include <string.h>
/* <string> itself is always found, since ours wraps that of libc++. */
#if __has_include(<__config>)
#include <string>
#endif

namespace rocshmem {

typedef shmem_team_t ESHMEM_ROC(team_t);
typedef shmem_ctx_t ESHMEM_ROC(ctx_t);
typedef shmem_team_config_t ESHMEM_ROC(team_config_t);
typedef int ESHMEM_ROC(cmps), ESHMEM_ROC(thread_ops);

#define ESHMEM_SAME(name) static __typeof__(SHMEM_##name) const ESHMEM_ROC_CONSTANT(name) = SHMEM_##name;
ESHMEM_SAME(MAJOR_VERSION) ESHMEM_SAME(MINOR_VERSION) ESHMEM_SAME(MAX_NAME_LEN)
ESHMEM_SAME(VENDOR_STRING)
ESHMEM_SAME(THREAD_SINGLE) ESHMEM_SAME(THREAD_FUNNELED) ESHMEM_SAME(THREAD_SERIALIZED)
ESHMEM_SAME(THREAD_MULTIPLE)
ESHMEM_SAME(TEAM_INVALID) ESHMEM_SAME(TEAM_WORLD) ESHMEM_SAME(TEAM_SHARED)
ESHMEM_SAME(TEAM_NUM_CONTEXTS)
ESHMEM_SAME(CTX_INVALID) ESHMEM_SAME(CTX_DEFAULT) ESHMEM_SAME(CTX_SERIALIZED)
ESHMEM_SAME(CTX_PRIVATE) ESHMEM_SAME(CTX_NOSTORE) ESHMEM_SAME(CTX_SESSION_BATCH)
ESHMEM_SAME(CTX_SESSION_TOTAL_OPS)
ESHMEM_SAME(MALLOC_ATOMICS_REMOTE) ESHMEM_SAME(MALLOC_SIGNAL_REMOTE)
ESHMEM_SAME(SIGNAL_SET) ESHMEM_SAME(SIGNAL_ADD)
ESHMEM_SAME(CMP_EQ) ESHMEM_SAME(CMP_NE) ESHMEM_SAME(CMP_GT) ESHMEM_SAME(CMP_GE)
ESHMEM_SAME(CMP_LT) ESHMEM_SAME(CMP_LE)
ESHMEM_SAME(SYNC_VALUE) ESHMEM_SAME(SYNC_SIZE) ESHMEM_SAME(BARRIER_SYNC_SIZE)
ESHMEM_SAME(BCAST_SYNC_SIZE) ESHMEM_SAME(REDUCE_SYNC_SIZE) ESHMEM_SAME(COLLECT_SYNC_SIZE)
ESHMEM_SAME(ALLTOALL_SYNC_SIZE) ESHMEM_SAME(ALLTOALLS_SYNC_SIZE)
ESHMEM_SAME(REDUCE_MIN_WRKDATA_SIZE)
#undef ESHMEM_SAME

const int ESHMEM_ROC_CONSTANT(SUCCESS) = 0;
const int ESHMEM_ROC_CONSTANT(THREAD_WG_FUNNELED) = SHMEM_THREAD_FUNNELED;
const int ESHMEM_ROC_CONSTANT(FCOLLECT_SYNC_SIZE) = SHMEM_COLLECT_SYNC_SIZE;
const long ESHMEM_ROC_CONSTANT(TEAM_DEFAULT_CONFIGS) = 0;
const long ESHMEM_ROC_CONSTANT(CTX_ZERO) = 0;
const long ESHMEM_ROC_CONSTANT(CTX_SHARED) = 0;
const long ESHMEM_ROC_CONSTANT(CTX_WG_PRIVATE) = SHMEM_CTX_PRIVATE;

#define ESHMEM_ROUTINE(result, name, body, ...) \
  result ESHMEM_ROC(name)(__VA_ARGS__) __asm__("shmem_" #name);
#define ESHMEM_OVERLOAD(result, generic, name, ...) \
  result ESHMEM_ROC(generic)(__VA_ARGS__) __asm__("shmem_" #name);
#include <eshmem/routines.h>

/* Its collectives start with a context. All contexts share one queue here, so that is dropped. */

void __eshmem_broadcast8(void *, const void *, size_t, int, ESHMEM_ACTIVE_SET, long *)
    __asm__("shmemx_broadcast8");

#define ESHMEM_ROC_BROADCASTS(N, T, R, U, bits, K) \
  inline void ESHMEM_ROC(ctx_##N##_broadcast)(shmem_ctx_t, shmem_team_t team, T *dest, \
                                              const T *source, int nelems, int root) { \
    ESHMEM_ROC(N##_broadcast)(team, dest, source, nelems, root); \
  } \
  inline void ESHMEM_ROC(ctx_##N##_broadcast)(shmem_ctx_t, T *dest, const T *source, int nelems, \
                                              int root, ESHMEM_ACTIVE_SET, long *pSync) { \
    __eshmem_broadcast8(dest, source, nelems * sizeof(T), root, PE_start, logPE_stride, PE_size, \
                        pSync); \
  }
ESHMEM_REALS(ESHMEM_ROC_BROADCASTS)

#define ESHMEM_ROC_REDUCTION(N, T, on_team, to_all) \
  inline int ESHMEM_ROC(ctx_##N##_##on_team)(shmem_ctx_t, shmem_team_t team, T *dest, \
                                             const T *source, int nreduce) { \
    return ESHMEM_ROC(N##_##on_team)(team, dest, source, nreduce); \
  } \
  inline void ESHMEM_ROC(ctx_##N##_##to_all)(shmem_ctx_t, shmem_team_t team, T *dest, \
                                             const T *source, int nreduce) { \
    ESHMEM_ROC(N##_##on_team)(team, dest, source, nreduce); \
  } \
  inline void ESHMEM_ROC(ctx_##N##_##to_all)(shmem_ctx_t, T *dest, const T *source, int nreduce, \
                                             ESHMEM_ACTIVE_SET, T *pWrk, long *pSync) { \
    ESHMEM_ROC(N##_##to_all)(dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync); \
  }

#define ESHMEM_ROC_BITWISE_REDUCTIONS(N, T, R, U, bits, K) \
  ESHMEM_ROC_REDUCTION(N, T, and_reduce, and_to_all) \
  ESHMEM_ROC_REDUCTION(N, T, or_reduce, or_to_all) \
  ESHMEM_ROC_REDUCTION(N, T, xor_reduce, xor_to_all)
ESHMEM_INTEGERS(ESHMEM_ROC_BITWISE_REDUCTIONS)

#define ESHMEM_ROC_ARITHMETIC_REDUCTIONS(N, T, R, U, bits, K) \
  ESHMEM_ROC_REDUCTION(N, T, min_reduce, min_to_all) \
  ESHMEM_ROC_REDUCTION(N, T, max_reduce, max_to_all) \
  ESHMEM_ROC_REDUCTION(N, T, sum_reduce, sum_to_all) \
  ESHMEM_ROC_REDUCTION(N, T, prod_reduce, prod_to_all)
ESHMEM_REALS(ESHMEM_ROC_ARITHMETIC_REDUCTIONS)

} // namespace rocshmem

#undef ESHMEM_ROC
#undef ESHMEM_ROC_CONSTANT
