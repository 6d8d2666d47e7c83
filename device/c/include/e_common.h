/* e-lib's names for attributes. */
#pragma once

#define ALIGN(bytes) __attribute__((aligned(bytes)))
#define PACKED __attribute__((packed))
#define SECTION(name) __attribute__((section(name)))
