#include <roc_shmem/roc_shmem.hpp>
