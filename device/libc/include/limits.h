#pragma once

/* The compiler's own limits.h comes first, and has the limits of C. */
#define PATH_MAX 256
#define NL_ARGMAX 4096
#define HOST_NAME_MAX 64
#define SSIZE_MAX __INT_MAX__
