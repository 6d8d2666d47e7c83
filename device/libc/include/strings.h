#pragma once
#include <eshmem/linkage.h>
#include <stddef.h>

ESHMEM_BEGIN_C

int strcasecmp(const char *, const char *);
int strncasecmp(const char *, const char *, size_t);
int bcmp(const void *, const void *, size_t);

#define bzero(to, size) ((void)__builtin_memset(to, 0, size))
#define bcopy(from, to, size) ((void)__builtin_memmove(to, from, size))
#define ffs(bits) __builtin_ffs(bits)

ESHMEM_END_C
