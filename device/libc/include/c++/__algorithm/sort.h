/* libc++'s sort takes kilobytes for each element type and order. This overload of the function that
   picks its algorithm has arrays and vectors sorted by heapsort, which is small and needs no stack. */
#pragma once
#include <__algorithm/iter_swap.h>
#include <__utility/swap.h>

#pragma clang system_header

_LIBCPP_BEGIN_NAMESPACE_STD

template <class _Policy, class _Tp, class _Less> void __sort_dispatch(_Tp *__all, _Tp *__last, _Less &__is_less) {
  for (__PTRDIFF_TYPE__ __end = __last - __all, __unheaped = __end / 2; __end > 1;) {
    __unheaped > 0 ? (void)--__unheaped : std::iter_swap(__all, __all + --__end);
    for (auto __parent = __unheaped, __child = __parent; (__child = 2 * __parent + 1) < __end; __parent = __child) {
      if (__child + 1 < __end && __is_less(__all[__child], __all[__child + 1])) __child++;
      if (!__is_less(__all[__parent], __all[__child])) break;
      std::iter_swap(__all + __parent, __all + __child);
    }
  }
}

_LIBCPP_END_NAMESPACE_STD

#include_next <__algorithm/sort.h>
