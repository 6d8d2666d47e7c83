#pragma once
#include <unistd.h>

struct utsname {
  char sysname[12], nodename[12], release[4], version[4], machine[12];
};

ESHMEM_INLINE int uname(struct utsname *__name) {
  static const struct utsname __fixed = {"eshmem", "", "", "", "epiphany"};
  *__name = __fixed;
  return gethostname(__name->nodename, sizeof __name->nodename);
}
