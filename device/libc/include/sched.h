#pragma once
#include <eshmem/linkage.h>

ESHMEM_INLINE int sched_yield(void) { return 0; }
