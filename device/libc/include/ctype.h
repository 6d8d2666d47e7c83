#pragma once
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C

/* One comparison tests both ends: below `first`, the difference wraps. */
#define __ESHMEM_BETWEEN(c, first, last) ((unsigned)(c) - (first) <= (unsigned)((last) - (first)))
/* ASCII's two cases differ in this bit alone. */
#define __ESHMEM_LOWER_CASE 0x20

ESHMEM_INLINE int isascii(int __c) { return __ESHMEM_BETWEEN(__c, 0, 127); }
ESHMEM_INLINE int isdigit(int __c) { return __ESHMEM_BETWEEN(__c, '0', '9'); }
ESHMEM_INLINE int islower(int __c) { return __ESHMEM_BETWEEN(__c, 'a', 'z'); }
ESHMEM_INLINE int isupper(int __c) { return __ESHMEM_BETWEEN(__c, 'A', 'Z'); }
ESHMEM_INLINE int isalpha(int __c) { return islower(__c | __ESHMEM_LOWER_CASE); }
ESHMEM_INLINE int isalnum(int __c) { return isalpha(__c) || isdigit(__c); }
ESHMEM_INLINE int isxdigit(int __c) {
  return isdigit(__c) || __ESHMEM_BETWEEN(__c | __ESHMEM_LOWER_CASE, 'a', 'f');
}
ESHMEM_INLINE int isblank(int __c) { return __c == ' ' || __c == '\t'; }
ESHMEM_INLINE int isspace(int __c) { return __c == ' ' || __ESHMEM_BETWEEN(__c, '\t', '\r'); }
ESHMEM_INLINE int isprint(int __c) { return __ESHMEM_BETWEEN(__c, ' ', '~'); }
ESHMEM_INLINE int isgraph(int __c) { return isprint(__c) && __c != ' '; }
ESHMEM_INLINE int iscntrl(int __c) { return isascii(__c) && !isprint(__c); }
ESHMEM_INLINE int ispunct(int __c) { return isgraph(__c) && !isalnum(__c); }
ESHMEM_INLINE int tolower(int __c) { return isupper(__c) ? __c + ('a' - 'A') : __c; }
ESHMEM_INLINE int toupper(int __c) { return islower(__c) ? __c - ('a' - 'A') : __c; }

ESHMEM_END_C
