#include <shmem.h>
#include <stdio.h>

#define CHECK(condition) \
  do { \
    if (!(condition)) { \
      printf("PE %d, line %d\n", shmem_my_pe(), __LINE__); \
      shmem_global_exit(1); \
    } \
  } while (0)
