/* e-lib's truth values and results. */
#pragma once
#include <eshmem/linkage.h>
#include <stdbool.h>

typedef enum { E_FALSE, E_TRUE } e_bool_t;
typedef enum { E_WARN = -2, E_ERR, E_OK } e_return_stat_t;
