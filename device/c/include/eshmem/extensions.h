/* The routines of shmemx.h. types.h says how to read this list. */

/* ARL's: locks that live on a PE of the caller's choice, and local copies. */

ESHMEM_ROUTINE(void, set_lock_pe, set_lock_on(lock, pe), volatile long *lock, int pe)
ESHMEM_ROUTINE(int, test_lock_pe, test_lock_on(lock, pe), volatile long *lock, int pe)
ESHMEM_ROUTINE(void, clear_lock_pe, clear_lock_on(lock, pe), volatile long *lock, int pe)

#define ESHMEM_COPY(name, bytes) \
  ESHMEM_ROUTINE(void, name, __eshmem_copy(dest, source, nelems * bytes), void *dest, \
                 const void *source, size_t nelems)
ESHMEM_COPY(memcpy, 1)
ESHMEM_COPY(memcpy8, 1)
ESHMEM_COPY(memcpy16, 2)
ESHMEM_COPY(memcpy32, 4)
ESHMEM_COPY(memcpy64, 8)
ESHMEM_COPY(memcpy128, 16)
ESHMEM_COPY(memcpy_nbi, 1)

/* Sandia's and others' clock, in seconds. Programs have one of their own unless the macro is set. */

#define HAVE_SHMEMX_WTIME 1
ESHMEM_ROUTINE(double, wtime, __eshmem_nanoseconds() * 1e-9, void)

/* shmem_broadcast32 for bytes, which rocSHMEM's typed broadcasts need. */

ESHMEM_ROUTINE(void, broadcast8, __eshmem_broadcast(ACTIVE_SET, dest, source, nelems, PE_root, false),
               void *dest, const void *source, size_t nelems, int PE_root, ESHMEM_ACTIVE_SET,
               long *pSync)

/* Atomics on every type. OP returns nothing, fetch_OP the old value and OP_fetch the new one. */

#define ESHMEM_OPERATOR(N, T, R, K, op, fetch_op, operator) \
  ESHMEM_TYPED(N, K, void, op, (void)UPDATE(R, operator, NOTHING, value), T *dest, T value, int pe) \
  ESHMEM_TYPED(N, K, T, fetch_op, UPDATE(R, operator, OLD, value), T *dest, T value, int pe) \
  ESHMEM_TYPED(N, K, T, op##_fetch, UPDATE(R, operator, NEW, value), T *dest, T value, int pe)

#define ESHMEM_ARITHMETIC_OPERATORS(N, T, R, U, bits, K) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_add, atomic_fetch_add, ADD) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_sub, atomic_fetch_sub, SUB) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_mul, atomic_fetch_mul, MUL) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_div, atomic_fetch_div, DIV) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_rem, atomic_fetch_rem, REM) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_min, atomic_fetch_min, MIN) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_max, atomic_fetch_max, MAX) \
  ESHMEM_TYPED(N, K, T, atomic_fetch, fetch_##U(source, pe), const T *source, int pe) \
  ESHMEM_TYPED(N, K, void, atomic_set, (void)UPDATE(R, SWAP, NOTHING, value), T *dest, T value, \
               int pe) \
  ESHMEM_TYPED(N, K, T, atomic_swap, UPDATE(R, SWAP, OLD, value), T *dest, T value, int pe) \
  ESHMEM_TYPED(N, K, T, atomic_compare_swap, COMPARE_SWAP(U, OLD), T *dest, T cond, T value, int pe)
ESHMEM_REALS(ESHMEM_ARITHMETIC_OPERATORS)

#define ESHMEM_BITWISE_OPERATORS(N, T, R, U, bits, K) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_and, atomic_fetch_and, AND) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_or, atomic_fetch_or, OR) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_xor, atomic_fetch_xor, XOR) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_shl, atomic_fetch_shl, SHL) \
  ESHMEM_OPERATOR(N, T, R, K, atomic_shr, atomic_fetch_shr, SHR)
ESHMEM_INTEGERS(ESHMEM_BITWISE_OPERATORS)

#undef ESHMEM_ROUTINE
#undef ESHMEM_OVERLOAD
