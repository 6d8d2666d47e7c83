#pragma once
#include <eshmem/linkage.h>
#include <sys/types.h>

ESHMEM_BEGIN_C

/* Enough to learn whether a file is there, and its size. */
struct stat {
  off_t st_size;
};

int stat(const char *, struct stat *);

ESHMEM_END_C

/* The modes that programs give open, which ignores them. */
#define S_IRWXU 0700
#define S_IRUSR 0400
#define S_IWUSR 0200
#define S_IRWXG 070
#define S_IRGRP 040
#define S_IWGRP 020
#define S_IRWXO 07
#define S_IROTH 04
#define S_IWOTH 02
