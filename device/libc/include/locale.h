/* The only locale is "C". */
#pragma once
#include <eshmem/linkage.h>
#include <stddef.h>

enum { LC_ALL, LC_COLLATE, LC_CTYPE, LC_MONETARY, LC_NUMERIC, LC_TIME };

ESHMEM_INLINE char *setlocale(int __category, const char *__name) {
  static char __only[] = "C";
  return (void)__category, !__name || !__name[0] || (__name[0] == 'C' && !__name[1]) ? __only : NULL;
}
