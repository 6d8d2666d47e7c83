#pragma once
#include <eshmem/linkage.h>
#include <sys/stat.h>

ESHMEM_BEGIN_C

#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_APPEND 0x8
#define O_CREAT 0x200
#define O_TRUNC 0x400
#define O_EXCL 0x800

int open(const char *, int, ...);

ESHMEM_END_C
