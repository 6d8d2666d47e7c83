/* rocSHMEM's host-side spellings of the OpenSHMEM routines. */
#pragma once

#define ESHMEM_ROC(name) roc_shmem_##name
#define ESHMEM_ROC_CONSTANT(name) ROC_SHMEM_##name
#include <eshmem/rocshmem.h>
