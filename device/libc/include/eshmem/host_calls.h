/* For the parts of the libraries that are not in Rust. The contract crate describes these calls. */
#pragma once
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C

enum __eshmem_call {
  ESHMEM_SCAN = 0x62, ESHMEM_SCAN_TEXT = 0x63, ESHMEM_WRITE = 0x65, ESHMEM_READ = 0x66,
  ESHMEM_ALLOCATED = 0x71, ESHMEM_INSERT = 0x72, ESHMEM_INSERT_PART = 0x73, ESHMEM_EXTRACT = 0x74,
};

int __eshmem_call_host(enum __eshmem_call, const void *, const void *, const void *);

ESHMEM_END_C
