/* libc++ looks for this type here. With no wide characters, it holds nothing of use. */
#pragma once

typedef struct { int __unused; } mbstate_t;
