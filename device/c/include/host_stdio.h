/* Printing, as programs for ARL's OpenSHMEM use it. Every printf here runs on the host. */
#pragma once
#include <stdio.h>

#define host_printf printf
#define host_fprintf fprintf
