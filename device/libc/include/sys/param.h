#pragma once
#include <limits.h>
#include <sys/types.h>

#define MAXHOSTNAMELEN HOST_NAME_MAX
#define MAXPATHLEN PATH_MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
