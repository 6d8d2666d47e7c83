/* newlib's name for math.h without errno, which ours never sets. */
#include <math.h>
