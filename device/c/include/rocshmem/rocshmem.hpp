/* rocSHMEM's host-side spellings of the OpenSHMEM routines, in its later releases. */
#pragma once

#define ESHMEM_ROC(name) rocshmem_##name
#define ESHMEM_ROC_CONSTANT(name) ROCSHMEM_##name
#include <eshmem/rocshmem.h>
