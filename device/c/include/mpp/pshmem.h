#include <pshmem.h>
