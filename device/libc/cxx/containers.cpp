// What libc++'s containers, algorithms and smart pointers leave to its compiled library.
#include <algorithm>
#include <functional>
#include <memory>
#include <unordered_map>

_LIBCPP_BEGIN_NAMESPACE_STD

// Sorts numbers in their usual order.
template <class Less, class Iterator> void __sort(Iterator first, Iterator last, Less) {
  std::sort(first, last, [](auto a, auto b) { return a < b; });
}

#define SORT(T) template void __sort<__less<T> &, T *>(T *, T *, __less<T> &);
#define SORT_INTEGERS(T) SORT(signed T) SORT(unsigned T)
SORT(char) SORT(float) SORT(double) SORT(long double)
SORT_INTEGERS(char) SORT_INTEGERS(short) SORT_INTEGERS(int) SORT_INTEGERS(long) SORT_INTEGERS(long long)

// The buckets of a hash table that needs at least `least`.
size_t __next_prime(size_t least) {
  if (least <= 2) return least == 0 ? 0 : 2;
  size_t candidate = least | 1;
  for (size_t divisor = 3; divisor <= candidate / divisor;) {
    if (candidate % divisor == 0) candidate += 2, divisor = 3;
    else divisor += 2;
  }
  return candidate;
}

#if _LIBCPP_VERSION >= 210000
// FNV-1a.
size_t __hash_memory(_LIBCPP_NOESCAPE const void *start, size_t size) noexcept {
  size_t hash = 2166136261;
  for (auto *byte = static_cast<const unsigned char *>(start); size--;) hash = (hash ^ *byte++) * 16777619;
  return hash;
}
#endif

// Both counts of a shared_ptr are one less than its owners, and the strong ones share a weak one.
__shared_count::~__shared_count() {}
__shared_weak_count::~__shared_weak_count() {}

void __shared_weak_count::__release_weak() noexcept {
  if (__shared_weak_owners_-- == 0) __on_zero_shared_weak();
}

__shared_weak_count *__shared_weak_count::lock() noexcept {
  return use_count() == 0 ? nullptr : (__add_shared(), this);
}

const void *__shared_weak_count::__get_deleter(const type_info &) const noexcept { return nullptr; }

#if _LIBCPP_VERSION < 220000
void *align(size_t alignment, size_t size, void *&start, size_t &room) {
  size_t gap = -reinterpret_cast<size_t>(start) & (alignment - 1);
  if (gap > room || size > room - gap) return nullptr;
  room -= gap;
  return start = static_cast<char *>(start) + gap;
}
#endif

_LIBCPP_END_NAMESPACE_STD
