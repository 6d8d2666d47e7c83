/* Defines every name in shmem.h, shmemx.h and pshmem.h as a thin entry into the Rust in src/. */

#include <pshmem.h>
#include <shmemx.h>
#include <stdbool.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef float f32;
typedef double f64;
typedef const volatile void *address;

/* These three enums and two structs mirror Rust's, in atomic.rs, wait.rs and team.rs. */
enum operator { ADD, SUB, MUL, DIV, REM, MIN, MAX, AND, OR, XOR, SHL, SHR, SWAP };
enum form { NOTHING, OLD, NEW, OLD_EARLY };
enum quantity { ALL, ANY, SOME };
struct set {
  address values;
  size_t count, *indices;
  const int *status;
  int comparison;
  address wanted;
  size_t step;
};
struct __eshmem_team {
  int room[8];
};

void __eshmem_init(int), __eshmem_finalize(void), __eshmem_fence(void), __eshmem_quiet(void),
    __eshmem_pe_quiet(int), __eshmem_barrier_all(void), __eshmem_sync_all(void);
_Noreturn void __eshmem_global_exit(int);
int __eshmem_is_initialized(void), __eshmem_thread_level(void), __eshmem_my_pe(void),
    __eshmem_n_pes(void), __eshmem_is_accessible(address);
void *__eshmem_pointer(address, int);
u64 __eshmem_nanoseconds(void);

void *__eshmem_allocate(size_t, size_t), *__eshmem_resize(address, size_t), __eshmem_free(address);

shmem_team_t __eshmem_active_set(shmem_team_t, int, int, int), __eshmem_team_of(shmem_ctx_t);
shmem_ctx_t __eshmem_context_of(shmem_team_t);
int __eshmem_team_my_pe(shmem_team_t), __eshmem_team_n_pes(shmem_team_t),
    __eshmem_team_contexts(shmem_team_t), __eshmem_team_translate(shmem_team_t, int, shmem_team_t),
    __eshmem_team_split_strided(shmem_team_t, int, int, int, int, shmem_team_t *),
    __eshmem_team_split_2d(shmem_team_t, int, int, shmem_team_t *, int, shmem_team_t *),
    __eshmem_context_pe(shmem_ctx_t, int);
void __eshmem_team_destroy(shmem_team_t);

typedef void transfer(address, address, size_t, int);
typedef void strided(address, address, size_t, size_t, size_t, size_t, int);
transfer __eshmem_put, __eshmem_get, __eshmem_put_nbi, __eshmem_get_nbi;
strided __eshmem_put_strided_u8, __eshmem_put_strided_u16, __eshmem_put_strided_u32,
    __eshmem_put_strided_u64, __eshmem_get_strided_u8, __eshmem_get_strided_u16,
    __eshmem_get_strided_u32, __eshmem_get_strided_u64;
void __eshmem_copy(address, address, size_t), __eshmem_signal(address, u64, bool, int);
u64 __eshmem_signal_fetch(address);
void __eshmem_set_lock(address), __eshmem_clear_lock(address);
int __eshmem_test_lock(address);

typedef void collective(shmem_team_t, address, address, size_t);
collective __eshmem_collect, __eshmem_fcollect, __eshmem_alltoall;
void __eshmem_team_sync(shmem_team_t), __eshmem_team_barrier(shmem_team_t),
    __eshmem_broadcast(shmem_team_t, address, address, size_t, int, bool),
    __eshmem_alltoalls(shmem_team_t, address, address, size_t, size_t, size_t, size_t);

#define VALUE_ENTRIES(N, T, R, U, bits, K) \
  void __eshmem_p_##R(address, R, int); \
  R __eshmem_g_##R(address, int), __eshmem_fetch_##R(address, int), __eshmem_wait_until_##R(address, int, R), \
      __eshmem_atomic_##R(enum operator, enum form, address, R, int), \
      __eshmem_update_##R(enum operator, enum form, address, R, int), \
      __eshmem_compare_swap_##R(enum form, address, R, R, int); \
  int __eshmem_test_##R(address, int, R); \
  size_t __eshmem_watch_##R(enum quantity, bool, const struct set *);
ESHMEM_REALS(VALUE_ENTRIES)

#define REDUCTION_ENTRIES(N, T, R, U, bits, K) \
  collective __eshmem_and_##U, __eshmem_or_##U, __eshmem_xor_##U, __eshmem_min_##R, \
      __eshmem_max_##R, __eshmem_sum_##U, __eshmem_prod_##U; \
  void __eshmem_scan_##U(shmem_team_t, address, address, size_t, bool);
ESHMEM_REALS(REDUCTION_ENTRIES)
ESHMEM_COMPLEX(REDUCTION_ENTRIES)

/* Marks, as contract/src/role.rs describes: for a routine by its name, or for a whole line. */
#define TEXT(number) #number
#define MARK(file, name, line, role) \
  __attribute__((used, section(".marks.eshmem"))) static const char mark_of_##name[] = \
      "eshmem_c;" file ";" #name ";" TEXT(line) ";" TEXT(line) ";" #role "\n";
#define ROUTINE_ROLE(name, role) MARK("include/eshmem/routines.h", name, 0, role)
#define WITH_ROLE(role, result, name) \
  MARK("names.c", name, __LINE__, role) __attribute__((always_inline, flatten)) static result name

ROUTINE_ROLE(shmem_my_pe, Accessor)
ROUTINE_ROLE(shmem_n_pes, Accessor)
ROUTINE_ROLE(shmem_malloc, LeavesUndefined)
ROUTINE_ROLE(shmem_malloc_with_hints, LeavesUndefined)
ROUTINE_ROLE(shmem_align, LeavesUndefined)

/* What the bodies in the lists of routines use. */

/* These move bytes as a plain get or put does, but the standard says something else of them. */
#define GET(R) WITH_ROLE(FetchesValue, R, get_##R)(address at, int pe) { return __eshmem_g_##R(at, pe); }
#define FETCH(R) \
  WITH_ROLE(Synchronising, R, fetch_##R)(address at, int pe) { return __eshmem_fetch_##R(at, pe); }
#define PUT_EARLY \
  WITH_ROLE(NonBlocking, void, put_early)(address to, address from, size_t bytes, int pe) { \
    __eshmem_put(to, from, bytes, pe); \
  }
GET(u8) GET(u16) GET(u32) GET(u64) GET(f32) GET(f64)
FETCH(u8) FETCH(u16) FETCH(u32) FETCH(u64) FETCH(f32) FETCH(f64)
PUT_EARLY

#define ATOMIC(R, operator, form, operand) __eshmem_atomic_##R(operator, form, dest, operand, pe)
#define UPDATE(R, operator, form, operand) __eshmem_update_##R(operator, form, dest, operand, pe)
#define COMPARE_SWAP(R, form) __eshmem_compare_swap_##R(form, dest, cond, value, pe)
#define WATCH(R, quantity, waits, indices, wanted, step) \
  __eshmem_watch_##R(quantity, waits, &(struct set){ivars, nelems, indices, status, cmp, wanted, step})
#define PUT_SIGNAL(put, bytes) \
  (put(dest, source, nelems * bytes, pe), \
   __eshmem_signal(sig_addr, signal, sig_op == SHMEM_SIGNAL_ADD, pe))
#define ACTIVE_SET \
  __eshmem_active_set(__builtin_alloca(sizeof(struct __eshmem_team)), PE_start, logPE_stride, PE_size)
/* The optimiser merges no code across assembly, so the call keeps its name and line for --check. */
#define UNMERGED(call) ({ call; __asm__ volatile(""); })
#define ON_TEAM(call) (team == SHMEM_TEAM_INVALID ? -1 : (UNMERGED(call), 0))

/* An element of 128 bits is two of 64. One with no type may be a struct of smaller things. */
#define ALIGNMENT(bits) (bits < 64 ? bits / 8 : 8)
#define EITHER_IS_MISALIGNED(bits) (((uintptr_t)dest | (uintptr_t)source) % ALIGNMENT(bits) != 0)
#define STRIDED(way, bits, block, count) \
  (sizeof *dest < bits / 8 && EITHER_IS_MISALIGNED(bits) \
       ? STRIDED_AS(u8, bits / 8, way, block, count) \
       : STRIDED_##bits(way, block, count))
#define STRIDED_to(R) __eshmem_put_strided_##R
#define STRIDED_from(R) __eshmem_get_strided_##R
#define STRIDED_AS(R, n, way, block, count) \
  STRIDED_##way(R)(dest, source, n * dst, n * sst, n * block, count, pe)
#define STRIDED_8(...) STRIDED_AS(u8, 1, __VA_ARGS__)
#define STRIDED_16(...) STRIDED_AS(u16, 1, __VA_ARGS__)
#define STRIDED_32(...) STRIDED_AS(u32, 1, __VA_ARGS__)
#define STRIDED_64(...) STRIDED_AS(u64, 1, __VA_ARGS__)
#define STRIDED_128(...) STRIDED_AS(u64, 2, __VA_ARGS__)

/* Inlining the Rust entry folds the arguments that choose its operation. */
#define THIN __attribute__((flatten))
#define REPLACEABLE __attribute__((weak))

static bool exists(int pe) { return (unsigned)pe < (unsigned)__eshmem_n_pes(); }

static size_t product(size_t count, size_t size) {
  return __builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size;
}

static int contexts(const shmem_team_config_t *config, long mask) {
  bool is_given = config && (mask & SHMEM_TEAM_NUM_CONTEXTS);
  return is_given ? config->num_contexts : 0;
}

static int get_config(shmem_team_t team, long mask, shmem_team_config_t *config) {
  bool has_unknown_bits = (mask & ~SHMEM_TEAM_NUM_CONTEXTS) != 0;
  if (team == SHMEM_TEAM_INVALID || has_unknown_bits || (mask && !config)) return -1;
  if (mask) config->num_contexts = __eshmem_team_contexts(team);
  return 0;
}

static void pe_quiet(shmem_ctx_t ctx, const int *pes, size_t count) {
  if (ctx == SHMEM_CTX_INVALID) return;
  while (count--) __eshmem_pe_quiet(__eshmem_context_pe(ctx, *pes++));
}

THIN static int test_lock_on(address lock, int pe) {
  return __eshmem_compare_swap_u32(OLD, lock, 0, 1, pe);
}

static void set_lock_on(address lock, int pe) {
  while (test_lock_on(lock, pe)) {}
}

THIN static void clear_lock_on(address lock, int pe) {
  __eshmem_quiet();
  __eshmem_atomic_u32(SWAP, NOTHING, lock, 0, pe);
}

/* The program's own definition of a shmem_ name replaces ours, which stays on as pshmem_. */
#ifndef ESHMEM_RARE_NAMES
#define ESHMEM_ROUTINE(result, name, body, ...) \
  THIN REPLACEABLE result shmem_##name(__VA_ARGS__) { return body; }
#define ESHMEM_OVERLOAD(...)
#include <eshmem/routines.h>

REPLACEABLE void start_pes(int npes) {
  if (!__eshmem_is_initialized()) shmem_init();
}
REPLACEABLE int _my_pe(void) { return shmem_my_pe(); }
REPLACEABLE int _num_pes(void) { return shmem_n_pes(); }
REPLACEABLE void *shmalloc(size_t size) { return shmem_malloc(size); }
REPLACEABLE void *shmemalign(size_t alignment, size_t size) { return shmem_align(alignment, size); }
REPLACEABLE void *shrealloc(void *ptr, size_t size) { return shmem_realloc(ptr, size); }
REPLACEABLE void shfree(void *ptr) { shmem_free(ptr); }

/* `eshmem cc` links in the opposite answer when it moves the constants. */
REPLACEABLE bool __eshmem_constants_are_in_dram(void) { return false; }
/* Likewise, for a program that uses fixed addresses. */
REPLACEABLE bool __eshmem_malloc_avoids_sram(void) { return false; }
#else
/* Few programs use these, so they are an object of their own. */
#define ESHMEM_ROUTINE(result, name, body, ...) \
  THIN result pshmem_##name(__VA_ARGS__) { return body; }
#define ESHMEM_OVERLOAD(...)
#include <eshmem/routines.h>

#define ESHMEM_ROUTINE(result, name, body, ...) \
  THIN REPLACEABLE result shmemx_##name(__VA_ARGS__) { return body; }
#define ESHMEM_OVERLOAD(...)
#include <eshmem/extensions.h>
#endif
