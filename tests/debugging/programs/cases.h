/* Runs the case that the first argument names. A second argument mends it. */
#include <string.h>

static int me, mended;
static const char *chosen;
volatile int sink;

static void choose(int argc, char **argv) { chosen = argv[1], mended = argc > 2; }

#define CASE(name) if (!strcmp(chosen, #name))
