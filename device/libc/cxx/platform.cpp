// What libc++ leaves to the platform: failure, clocks, entropy, and C's names for some functions.
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <random>
#include <sys/time.h>
#include <unistd.h>

extern "C" uint64_t __eshmem_nanoseconds();

namespace std {
const nothrow_t nothrow{};

void terminate() noexcept { abort(); }
void __throw_bad_alloc() { __libcpp_verbose_abort("there is no room for an allocation"); }
exception::~exception() noexcept {}
const char *exception::what() const noexcept { return "std::exception"; }
}

_LIBCPP_BEGIN_NAMESPACE_STD

// Called in place of each `throw`.
void __libcpp_verbose_abort(const char *format, ...) noexcept(noexcept(__libcpp_verbose_abort(""))) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  abort();
}

namespace chrono {
steady_clock::time_point steady_clock::now() noexcept { return time_point(nanoseconds(__eshmem_nanoseconds())); }

system_clock::time_point system_clock::now() noexcept {
  timeval now;
  gettimeofday(&now, nullptr);
  return time_point(seconds(now.tv_sec) + microseconds(now.tv_usec));
}

time_t system_clock::to_time_t(const time_point &time) noexcept {
  return duration_cast<seconds>(time.time_since_epoch()).count();
}

system_clock::time_point system_clock::from_time_t(time_t time) noexcept { return time_point(seconds(time)); }
}

// A core has no source of entropy. Each PE has a sequence of its own, which is the same in each run.
random_device::random_device(const string &) {}
random_device::~random_device() {}
double random_device::entropy() const noexcept { return 0; }

unsigned random_device::operator()() {
  static unsigned drawn;
  unsigned short state[3] = {0, uint16_t(getpid()), uint16_t(drawn >> 16)};
  state[0] = drawn++;
  // Each step is linear, so its high bits are folded back in between.
  for (int round = 0; round < 3; round++) state[0] ^= jrand48(state) >> 16;
  return jrand48(state);
}

_LIBCPP_END_NAMESPACE_STD

// libc++ calls the compiler's built-in functions, which miss the names that math.h gives these.
#define ALIAS(name, result, parameters, call) \
  result alias_##name parameters __asm__(#name); \
  [[gnu::weak]] result alias_##name parameters { return call; }
#define LONG_UNARY(T, name) ALIAS(name##l, T, (double x), ::name(x))
#define LONG_BINARY(T, name) ALIAS(name##l, T, (double x, double y), ::name(x, y))
ESHMEM_UNARY_FUNCTIONS(LONG_UNARY, double)
ESHMEM_BINARY_FUNCTIONS(LONG_BINARY, double)
LONG_UNARY(int, ilogb)
ALIAS(ldexpl, double, (double x, int exponent), ::ldexp(x, exponent))
ALIAS(scalbnl, double, (double x, int exponent), ::ldexp(x, exponent))
ALIAS(scalbn, double, (double x, int exponent), ::ldexp(x, exponent))
ALIAS(scalbnf, float, (float x, int exponent), ::ldexpf(x, exponent))
ALIAS(frexpl, double, (double x, int *exponent), ::frexp(x, exponent))
ALIAS(modfl, double, (double x, double *whole), ::modf(x, whole))
