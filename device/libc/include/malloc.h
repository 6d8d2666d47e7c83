#pragma once
#include <eshmem/linkage.h>
#include <stdlib.h>

ESHMEM_BEGIN_C

void *memalign(size_t, size_t) __asm__("aligned_alloc");

ESHMEM_END_C
