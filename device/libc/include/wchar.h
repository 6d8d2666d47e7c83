/* Enough for the wide conversions of printf and scanf. There are no wide streams. */
#pragma once
#include <eshmem/linkage.h>
#include <stddef.h>
#include <stdint.h>

typedef __WINT_TYPE__ wint_t;

#define WEOF ((wint_t)-1)

ESHMEM_INLINE size_t wcslen(const wchar_t *__text) {
  size_t __length = 0;
  while (__text[__length]) __length++;
  return __length;
}

ESHMEM_INLINE int wcscmp(const wchar_t *__a, const wchar_t *__b) {
  while (*__a && *__a == *__b) __a++, __b++;
  return (*__a > *__b) - (*__a < *__b);
}
