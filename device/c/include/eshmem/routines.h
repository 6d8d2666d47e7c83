/* Every routine of OpenSHMEM 1.6, and the deprecated ones. types.h says how to read this list. */

#define ESHMEM_ACTIVE_SET int PE_start, int logPE_stride, int PE_size

/* Setup and queries */

ESHMEM_ROUTINE(void, init, __eshmem_init(SHMEM_THREAD_SINGLE), void)
ESHMEM_ROUTINE(int, init_thread, (__eshmem_init(requested), *provided = __eshmem_thread_level(), 0),
               int requested, int *provided)
ESHMEM_ROUTINE(void, query_thread, (void)(*provided = __eshmem_thread_level()), int *provided)
ESHMEM_ROUTINE(void, query_initialized, (void)(*initialized = __eshmem_is_initialized()),
               int *initialized)
ESHMEM_ROUTINE(void, finalize, __eshmem_finalize(), void)
ESHMEM_ROUTINE(__attribute__((__noreturn__)) void, global_exit, __eshmem_global_exit(status),
               int status)
ESHMEM_ROUTINE(int, my_pe, __eshmem_my_pe(), void)
ESHMEM_ROUTINE(int, n_pes, __eshmem_n_pes(), void)
ESHMEM_ROUTINE(int, pe_accessible, exists(pe), int pe)
ESHMEM_ROUTINE(int, addr_accessible, exists(pe) && __eshmem_is_accessible(addr), const void *addr,
               int pe)
ESHMEM_ROUTINE(void *, ptr, __eshmem_pointer(dest, pe), const void *dest, int pe)
ESHMEM_ROUTINE(void, info_get_version,
               (void)(*major = SHMEM_MAJOR_VERSION, *minor = SHMEM_MINOR_VERSION), int *major,
               int *minor)
ESHMEM_ROUTINE(void, info_get_name,
               __eshmem_copy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING), char *name)
ESHMEM_ROUTINE(void, pcontrol, (void)0, int level, ...)

/* The symmetric heap. Its blocks start as zeros. */

ESHMEM_ROUTINE(void *, malloc, __eshmem_allocate(1, size), size_t size)
ESHMEM_ROUTINE(void *, malloc_with_hints, __eshmem_allocate(1, size), size_t size, long hints)
ESHMEM_ROUTINE(void *, calloc, __eshmem_allocate(1, product(count, size)), size_t count, size_t size)
ESHMEM_ROUTINE(void *, align, __eshmem_allocate(alignment, size), size_t alignment, size_t size)
ESHMEM_ROUTINE(void *, realloc, __eshmem_resize(ptr, size), void *ptr, size_t size)
ESHMEM_ROUTINE(void, free, __eshmem_free(ptr), void *ptr)

/* Teams and contexts */

ESHMEM_ROUTINE(int, team_my_pe, __eshmem_team_my_pe(team), shmem_team_t team)
ESHMEM_ROUTINE(int, team_n_pes, __eshmem_team_n_pes(team), shmem_team_t team)
ESHMEM_ROUTINE(int, team_get_config, get_config(team, config_mask, config), shmem_team_t team,
               long config_mask, shmem_team_config_t *config)
ESHMEM_ROUTINE(int, team_translate_pe, __eshmem_team_translate(src_team, src_pe, dest_team),
               shmem_team_t src_team, int src_pe, shmem_team_t dest_team)
ESHMEM_ROUTINE(int, team_split_strided,
               __eshmem_team_split_strided(parent_team, start, stride, size,
                                           contexts(config, config_mask), new_team),
               shmem_team_t parent_team, int start, int stride, int size,
               const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team)
ESHMEM_ROUTINE(int, team_split_2d,
               __eshmem_team_split_2d(parent_team, xrange, contexts(xaxis_config, xaxis_mask),
                                      xaxis_team, contexts(yaxis_config, yaxis_mask), yaxis_team),
               shmem_team_t parent_team, int xrange, const shmem_team_config_t *xaxis_config,
               long xaxis_mask, shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
               long yaxis_mask, shmem_team_t *yaxis_team)
ESHMEM_ROUTINE(void, team_destroy, __eshmem_team_destroy(team), shmem_team_t team)
ESHMEM_ROUTINE(void *, team_ptr,
               __eshmem_pointer(dest, __eshmem_team_translate(team, pe, SHMEM_TEAM_WORLD)),
               shmem_team_t team, const void *dest, int pe)
ESHMEM_ROUTINE(int, ctx_create, !(*ctx = __eshmem_context_of(SHMEM_TEAM_WORLD)), long options,
               shmem_ctx_t *ctx)
ESHMEM_ROUTINE(int, team_create_ctx, !(*ctx = __eshmem_context_of(team)), shmem_team_t team,
               long options, shmem_ctx_t *ctx)
ESHMEM_ROUTINE(void, ctx_destroy, __eshmem_quiet(), shmem_ctx_t ctx)
ESHMEM_ROUTINE(int, ctx_get_team, !(*team = __eshmem_team_of(ctx)), shmem_ctx_t ctx,
               shmem_team_t *team)
ESHMEM_ROUTINE(void, ctx_session_start, (void)0, shmem_ctx_t ctx, long options,
               const shmem_ctx_session_config_t *config, long config_mask)
ESHMEM_ROUTINE(void, ctx_session_stop, (void)0, shmem_ctx_t ctx)

/* Ordering and locks */

ESHMEM_ROUTINE(void, fence, __eshmem_fence(), void)
ESHMEM_ROUTINE(void, ctx_fence, __eshmem_fence(), shmem_ctx_t ctx)
ESHMEM_ROUTINE(void, quiet, __eshmem_quiet(), void)
ESHMEM_ROUTINE(void, ctx_quiet, __eshmem_quiet(), shmem_ctx_t ctx)
ESHMEM_ROUTINE(void, pe_quiet, pe_quiet(SHMEM_CTX_DEFAULT, target_pes, npes), const int *target_pes,
               size_t npes)
ESHMEM_ROUTINE(void, ctx_pe_quiet, pe_quiet(ctx, target_pes, npes), shmem_ctx_t ctx,
               const int *target_pes, size_t npes)
ESHMEM_ROUTINE(void, set_lock, __eshmem_set_lock(lock), volatile long *lock)
ESHMEM_ROUTINE(int, test_lock, __eshmem_test_lock(lock), volatile long *lock)
ESHMEM_ROUTINE(void, clear_lock, __eshmem_clear_lock(lock), volatile long *lock)

/* Put and get */

#define ESHMEM_SIGNALLED uint64_t *sig_addr, uint64_t signal, int sig_op

#define ESHMEM_BULK(T, bytes, FORM, put, get, ...) \
  FORM(__VA_ARGS__, put, __eshmem_put(dest, source, nelems * bytes, pe), T *dest, const T *source, \
       size_t nelems) \
  FORM(__VA_ARGS__, get, __eshmem_get(dest, source, nelems * bytes, pe), T *dest, const T *source, \
       size_t nelems) \
  FORM(__VA_ARGS__, put##_nbi, __eshmem_put_nbi(dest, source, nelems * bytes, pe), T *dest, \
       const T *source, size_t nelems) \
  FORM(__VA_ARGS__, get##_nbi, __eshmem_get_nbi(dest, source, nelems * bytes, pe), T *dest, \
       const T *source, size_t nelems) \
  FORM(__VA_ARGS__, put##_signal, PUT_SIGNAL(__eshmem_put, bytes), T *dest, const T *source, \
       size_t nelems, ESHMEM_SIGNALLED) \
  FORM(__VA_ARGS__, put##_signal_nbi, PUT_SIGNAL(put_early, bytes), T *dest, \
       const T *source, size_t nelems, ESHMEM_SIGNALLED)

#define ESHMEM_STRIDED(T, bits, FORM, put, get, ...) \
  FORM(__VA_ARGS__, i##put, STRIDED(to, bits, 1, nelems), T *dest, const T *source, ptrdiff_t dst, \
       ptrdiff_t sst, size_t nelems) \
  FORM(__VA_ARGS__, i##get, STRIDED(from, bits, 1, nelems), T *dest, const T *source, \
       ptrdiff_t dst, ptrdiff_t sst, size_t nelems) \
  FORM(__VA_ARGS__, ib##put, STRIDED(to, bits, bsize, nblocks), T *dest, const T *source, \
       ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks) \
  FORM(__VA_ARGS__, ib##get, STRIDED(from, bits, bsize, nblocks), T *dest, const T *source, \
       ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks)

#define ESHMEM_RMA(N, T, R, U, bits, K) \
  ESHMEM_BULK(T, sizeof(T), ESHMEM_TYPED_REMOTE, put, get, N, K, void) \
  ESHMEM_STRIDED(T, bits, ESHMEM_TYPED_REMOTE, put, get, N, K, void) \
  ESHMEM_TYPED_REMOTE(N, K, void, p, __eshmem_p_##U(dest, value, pe), T *dest, T value) \
  ESHMEM_TYPED_REMOTE(N, K, T, g, get_##U(source, pe), const T *source)
ESHMEM_REALS(ESHMEM_RMA)

#define ESHMEM_SIZED(bits) \
  ESHMEM_BULK(void, (bits / 8), ESHMEM_REMOTE, put##bits, get##bits, void) \
  ESHMEM_STRIDED(void, bits, ESHMEM_REMOTE, put##bits, get##bits, void)
ESHMEM_SIZED(8)
ESHMEM_SIZED(16)
ESHMEM_SIZED(32)
ESHMEM_SIZED(64)
ESHMEM_SIZED(128)
ESHMEM_BULK(void, 1, ESHMEM_REMOTE, putmem, getmem, void)

/* Signals */

ESHMEM_REMOTE(void, signal_add, __eshmem_signal(sig_addr, signal, true, pe), uint64_t *sig_addr,
              uint64_t signal)
ESHMEM_REMOTE(void, signal_set, __eshmem_signal(sig_addr, signal, false, pe), uint64_t *sig_addr,
              uint64_t signal)
ESHMEM_OVERLOAD(void, signal_add, ctx_signal_add, shmem_ctx_t ctx, uint64_t *sig_addr,
                uint64_t signal, int pe)
ESHMEM_OVERLOAD(void, signal_set, ctx_signal_set, shmem_ctx_t ctx, uint64_t *sig_addr,
                uint64_t signal, int pe)
ESHMEM_ROUTINE(uint64_t, signal_fetch, __eshmem_signal_fetch(sig_addr), const uint64_t *sig_addr)
ESHMEM_ROUTINE(uint64_t, signal_wait_until, __eshmem_wait_until_u64(sig_addr, cmp, cmp_value),
               uint64_t *sig_addr, int cmp, uint64_t cmp_value)

/* Atomics */

#define ESHMEM_UPDATE(N, T, R, K, op, fetch_op, operator, operand, ...) \
  ESHMEM_TYPED_REMOTE(N, K, void, atomic_##op, (void)ATOMIC(R, operator, NOTHING, operand), \
                      __VA_ARGS__) \
  ESHMEM_TYPED_REMOTE(N, K, T, atomic_##fetch_op, ATOMIC(R, operator, OLD, operand), __VA_ARGS__) \
  ESHMEM_TYPED_REMOTE(N, K, void, atomic_##fetch_op##_nbi, \
                      (void)(*fetch = ATOMIC(R, operator, OLD_EARLY, operand)), T *fetch, __VA_ARGS__)

#define ESHMEM_EXTENDED_ATOMICS(N, T, R, U, bits, K) \
  ESHMEM_TYPED_REMOTE(N, K, T, atomic_fetch, fetch_##U(source, pe), const T *source) \
  ESHMEM_TYPED_REMOTE(N, K, void, atomic_fetch_nbi, (void)(*fetch = fetch_##U(source, pe)), \
                      T *fetch, const T *source) \
  ESHMEM_UPDATE(N, T, U, K, set, swap, SWAP, value, T *dest, T value) \
  ESHMEM_TYPED(N, K, T, fetch, fetch_##U(source, pe), const T *source, int pe) \
  ESHMEM_TYPED(N, K, void, set, (void)ATOMIC(U, SWAP, NOTHING, value), T *dest, T value, int pe) \
  ESHMEM_TYPED(N, K, T, swap, ATOMIC(U, SWAP, OLD, value), T *dest, T value, int pe)
ESHMEM_WIDE_INTEGERS(ESHMEM_EXTENDED_ATOMICS)
ESHMEM_FLOATS(ESHMEM_EXTENDED_ATOMICS)

/* C++ takes `and`, `or` and `xor` for operators, so they are pasted before a macro sees them. */
#define ESHMEM_BITWISE(N, T, R, K, op, fetch_op, operator) \
  ESHMEM_TYPED_REMOTE(N, K, void, op, (void)ATOMIC(R, operator, NOTHING, value), T *dest, T value) \
  ESHMEM_TYPED_REMOTE(N, K, T, fetch_op, ATOMIC(R, operator, OLD, value), T *dest, T value) \
  ESHMEM_TYPED_REMOTE(N, K, void, fetch_op##_nbi, \
                      (void)(*fetch = ATOMIC(R, operator, OLD_EARLY, value)), T *fetch, T *dest, \
                      T value)

#define ESHMEM_INTEGER_ATOMICS(N, T, R, U, bits, K) \
  ESHMEM_UPDATE(N, T, U, K, add, fetch_add, ADD, value, T *dest, T value) \
  ESHMEM_UPDATE(N, T, U, K, inc, fetch_inc, ADD, 1, T *dest) \
  ESHMEM_BITWISE(N, T, U, K, atomic_and, atomic_fetch_and, AND) \
  ESHMEM_BITWISE(N, T, U, K, atomic_or, atomic_fetch_or, OR) \
  ESHMEM_BITWISE(N, T, U, K, atomic_xor, atomic_fetch_xor, XOR) \
  ESHMEM_TYPED_REMOTE(N, K, T, atomic_compare_swap, COMPARE_SWAP(U, OLD), T *dest, T cond, T value) \
  ESHMEM_TYPED_REMOTE(N, K, void, atomic_compare_swap_nbi, \
                      (void)(*fetch = COMPARE_SWAP(U, OLD_EARLY)), T *fetch, T *dest, T cond, T value) \
  ESHMEM_TYPED(N, K, T, cswap, COMPARE_SWAP(U, OLD), T *dest, T cond, T value, int pe) \
  ESHMEM_TYPED(N, K, T, fadd, ATOMIC(U, ADD, OLD, value), T *dest, T value, int pe) \
  ESHMEM_TYPED(N, K, T, finc, ATOMIC(U, ADD, OLD, 1), T *dest, int pe) \
  ESHMEM_TYPED(N, K, void, add, (void)ATOMIC(U, ADD, NOTHING, value), T *dest, T value, int pe) \
  ESHMEM_TYPED(N, K, void, inc, (void)ATOMIC(U, ADD, NOTHING, 1), T *dest, int pe)
ESHMEM_WIDE_INTEGERS(ESHMEM_INTEGER_ATOMICS)

/* Wait and test */

#define ESHMEM_WATCH(N, T, R, K, result, op, quantity, waits, indices, ...) \
  ESHMEM_TYPED(N, K, result, op, (result)WATCH(R, quantity, waits, indices, &cmp_value, 0), \
               volatile T *ivars, __VA_ARGS__, const int *status, int cmp, T cmp_value) \
  ESHMEM_TYPED(N, K, result, op##_vector, (result)WATCH(R, quantity, waits, indices, cmp_values, 1), \
               volatile T *ivars, __VA_ARGS__, const int *status, int cmp, const T *cmp_values)

#define ESHMEM_WAITS(N, T, R, U, bits, K) \
  ESHMEM_TYPED(N, K, void, wait_until, (void)__eshmem_wait_until_##R(ivar, cmp, cmp_value), \
               volatile T *ivar, int cmp, T cmp_value) \
  ESHMEM_TYPED(N, K, void, wait, (void)__eshmem_wait_until_##R(ivar, SHMEM_CMP_NE, cmp_value), \
               volatile T *ivar, T cmp_value) \
  ESHMEM_TYPED(N, K, int, test, __eshmem_test_##R(ivar, cmp, cmp_value), volatile T *ivar, int cmp, \
               T cmp_value) \
  ESHMEM_WATCH(N, T, R, K, void, wait_until_all, ALL, true, NULL, size_t nelems) \
  ESHMEM_WATCH(N, T, R, K, size_t, wait_until_any, ANY, true, NULL, size_t nelems) \
  ESHMEM_WATCH(N, T, R, K, size_t, wait_until_some, SOME, true, indices, size_t nelems, \
               size_t *indices) \
  ESHMEM_WATCH(N, T, R, K, int, test_all, ALL, false, NULL, size_t nelems) \
  ESHMEM_WATCH(N, T, R, K, size_t, test_any, ANY, false, NULL, size_t nelems) \
  ESHMEM_WATCH(N, T, R, K, size_t, test_some, SOME, false, indices, size_t nelems, size_t *indices)
ESHMEM_INTEGERS(ESHMEM_WAITS)

/* Collectives. Those on active sets leave pSync and pWrk untouched. */

ESHMEM_ROUTINE(void, barrier_all, __eshmem_barrier_all(), void)
ESHMEM_ROUTINE(void, sync_all, __eshmem_sync_all(), void)
ESHMEM_ROUTINE(int, team_sync, ON_TEAM(__eshmem_team_sync(team)), shmem_team_t team)
ESHMEM_ROUTINE(void, barrier, __eshmem_team_barrier(ACTIVE_SET), ESHMEM_ACTIVE_SET, long *pSync)
ESHMEM_ROUTINE(void, sync, __eshmem_team_sync(ACTIVE_SET), ESHMEM_ACTIVE_SET, long *pSync)
ESHMEM_OVERLOAD(int, sync, team_sync, shmem_team_t team)

#define ESHMEM_MOVES(T, bytes, FORM, suffix, ...) \
  FORM(__VA_ARGS__, broadcast##suffix, \
       ON_TEAM(__eshmem_broadcast(team, dest, source, nelems * bytes, PE_root, true)), \
       shmem_team_t team, T *dest, const T *source, size_t nelems, int PE_root) \
  FORM(__VA_ARGS__, collect##suffix, ON_TEAM(__eshmem_collect(team, dest, source, nelems * bytes)), \
       shmem_team_t team, T *dest, const T *source, size_t nelems) \
  FORM(__VA_ARGS__, fcollect##suffix, \
       ON_TEAM(__eshmem_fcollect(team, dest, source, nelems * bytes)), shmem_team_t team, T *dest, \
       const T *source, size_t nelems) \
  FORM(__VA_ARGS__, alltoall##suffix, \
       ON_TEAM(__eshmem_alltoall(team, dest, source, nelems * bytes)), shmem_team_t team, T *dest, \
       const T *source, size_t nelems) \
  FORM(__VA_ARGS__, alltoalls##suffix, \
       ON_TEAM(__eshmem_alltoalls(team, dest, source, dst, sst, nelems, bytes)), shmem_team_t team, \
       T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems)
#define ESHMEM_TYPED_MOVES(N, T, R, U, bits, K) ESHMEM_MOVES(T, sizeof(T), ESHMEM_TYPED, , N, K, int)
ESHMEM_REALS(ESHMEM_TYPED_MOVES)
ESHMEM_MOVES(void, 1, ESHMEM_ROUTINE, mem, int)

#define ESHMEM_ACTIVE_SET_MOVES(bits) \
  ESHMEM_ROUTINE(void, broadcast##bits, \
                 __eshmem_broadcast(ACTIVE_SET, dest, source, nelems * (bits / 8), PE_root, false), \
                 void *dest, const void *source, size_t nelems, int PE_root, ESHMEM_ACTIVE_SET, \
                 long *pSync) \
  ESHMEM_ROUTINE(void, collect##bits, __eshmem_collect(ACTIVE_SET, dest, source, nelems * (bits / 8)), \
                 void *dest, const void *source, size_t nelems, ESHMEM_ACTIVE_SET, long *pSync) \
  ESHMEM_ROUTINE(void, fcollect##bits, \
                 __eshmem_fcollect(ACTIVE_SET, dest, source, nelems * (bits / 8)), void *dest, \
                 const void *source, size_t nelems, ESHMEM_ACTIVE_SET, long *pSync) \
  ESHMEM_ROUTINE(void, alltoall##bits, \
                 __eshmem_alltoall(ACTIVE_SET, dest, source, nelems * (bits / 8)), void *dest, \
                 const void *source, size_t nelems, ESHMEM_ACTIVE_SET, long *pSync) \
  ESHMEM_ROUTINE(void, alltoalls##bits, \
                 __eshmem_alltoalls(ACTIVE_SET, dest, source, dst, sst, nelems, bits / 8), \
                 void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, \
                 ESHMEM_ACTIVE_SET, long *pSync)
ESHMEM_ACTIVE_SET_MOVES(32)
ESHMEM_ACTIVE_SET_MOVES(64)

#define ESHMEM_REDUCTION(N, T, K, on_team, to_all, entry) \
  ESHMEM_TYPED(N, K, int, on_team, ON_TEAM(entry(team, dest, source, nreduce)), shmem_team_t team, \
               T *dest, const T *source, size_t nreduce) \
  ESHMEM_NAME_##K(, N, void, to_all, UNMERGED(entry(ACTIVE_SET, dest, source, nreduce)), \
                  T *dest, const T *source, int nreduce, ESHMEM_ACTIVE_SET, T *pWrk, long *pSync)

#define ESHMEM_BITWISE_REDUCTIONS(N, T, R, U, bits, K) \
  ESHMEM_REDUCTION(N, T, K, and_reduce, and_to_all, __eshmem_and_##U) \
  ESHMEM_REDUCTION(N, T, K, or_reduce, or_to_all, __eshmem_or_##U) \
  ESHMEM_REDUCTION(N, T, K, xor_reduce, xor_to_all, __eshmem_xor_##U)
ESHMEM_INTEGERS(ESHMEM_BITWISE_REDUCTIONS)

#define ESHMEM_ORDER_REDUCTIONS(N, T, R, U, bits, K) \
  ESHMEM_REDUCTION(N, T, K, min_reduce, min_to_all, __eshmem_min_##R) \
  ESHMEM_REDUCTION(N, T, K, max_reduce, max_to_all, __eshmem_max_##R)
ESHMEM_REALS(ESHMEM_ORDER_REDUCTIONS)

#define ESHMEM_ARITHMETIC_REDUCTIONS(N, T, R, U, bits, K) \
  ESHMEM_REDUCTION(N, T, K, sum_reduce, sum_to_all, __eshmem_sum_##U) \
  ESHMEM_REDUCTION(N, T, K, prod_reduce, prod_to_all, __eshmem_prod_##U) \
  ESHMEM_TYPED(N, K, int, sum_inscan, ON_TEAM(__eshmem_scan_##U(team, dest, source, nelems, false)), \
               shmem_team_t team, T *dest, const T *source, size_t nelems) \
  ESHMEM_TYPED(N, K, int, sum_exscan, ON_TEAM(__eshmem_scan_##U(team, dest, source, nelems, true)), \
               shmem_team_t team, T *dest, const T *source, size_t nelems)
ESHMEM_REALS(ESHMEM_ARITHMETIC_REDUCTIONS)
ESHMEM_COMPLEX(ESHMEM_ARITHMETIC_REDUCTIONS)

/* The chip has no caches. */

ESHMEM_ROUTINE(void, clear_cache_inv, (void)0, void)
ESHMEM_ROUTINE(void, set_cache_inv, (void)0, void)
ESHMEM_ROUTINE(void, clear_cache_line_inv, (void)0, void *dest)
ESHMEM_ROUTINE(void, set_cache_line_inv, (void)0, void *dest)
ESHMEM_ROUTINE(void, udcflush, (void)0, void)
ESHMEM_ROUTINE(void, udcflush_line, (void)0, void *dest)

#undef ESHMEM_ROUTINE
#undef ESHMEM_OVERLOAD
