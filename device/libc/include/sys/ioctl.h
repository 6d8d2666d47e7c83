/* Many programs include this header and use nothing of it. A core has none of its functions. */
#include <sys/types.h>
