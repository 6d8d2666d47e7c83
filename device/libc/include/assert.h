/* No guard: NDEBUG counts afresh each time. */
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C
ESHMEM_NORETURN __attribute__((__cold__)) void __eshmem_assert_failed(const char *, const char *, int);
ESHMEM_END_C

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : __eshmem_assert_failed(#__VA_ARGS__, __FILE_NAME__, __LINE__))
#endif

#if !defined __cplusplus && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
