/* libc++'s refuses to compile without wide streams. */
#include "../wchar.h"
