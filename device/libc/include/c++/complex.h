/* libc++'s has only std::complex. shmem.h needs C's complex types, also where libc++ is missing. */
#include "../complex.h"
