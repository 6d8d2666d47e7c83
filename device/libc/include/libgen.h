#pragma once
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C

char *basename(char *);
char *dirname(char *);

ESHMEM_END_C
