#pragma once
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C

ESHMEM_INLINE int isascii(int __c) { return (unsigned)__c < 128; }
ESHMEM_INLINE int isdigit(int __c) { return (unsigned)__c - '0' < 10; }
ESHMEM_INLINE int islower(int __c) { return (unsigned)__c - 'a' < 26; }
ESHMEM_INLINE int isupper(int __c) { return (unsigned)__c - 'A' < 26; }
ESHMEM_INLINE int isalpha(int __c) { return islower(__c | 32); }
ESHMEM_INLINE int isalnum(int __c) { return isalpha(__c) || isdigit(__c); }
ESHMEM_INLINE int isxdigit(int __c) { return isdigit(__c) || (unsigned)(__c | 32) - 'a' < 6; }
ESHMEM_INLINE int isblank(int __c) { return __c == ' ' || __c == '\t'; }
ESHMEM_INLINE int isspace(int __c) { return __c == ' ' || (unsigned)__c - '\t' < 5; }
ESHMEM_INLINE int isprint(int __c) { return (unsigned)__c - ' ' < 95; }
ESHMEM_INLINE int isgraph(int __c) { return isprint(__c) && __c != ' '; }
ESHMEM_INLINE int iscntrl(int __c) { return isascii(__c) && !isprint(__c); }
ESHMEM_INLINE int ispunct(int __c) { return isgraph(__c) && !isalnum(__c); }
ESHMEM_INLINE int tolower(int __c) { return isupper(__c) ? __c + 32 : __c; }
ESHMEM_INLINE int toupper(int __c) { return islower(__c) ? __c - 32 : __c; }

ESHMEM_END_C
