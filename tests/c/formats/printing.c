// The forms of printf that C99 and POSIX define.
#define _GNU_SOURCE
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#pragma clang diagnostic ignored "-Wformat-truncation"

static char text[400];

#define SHOW(...) \
  do { \
    errno = 0; \
    int length = snprintf(text, sizeof text, __VA_ARGS__); \
    printf("%d: %d [%s] %d\n", __LINE__, length, length < 0 ? "" : text, errno == EILSEQ); \
  } while (0)

int main(void) {
  SHOW("%2$s %1$d", 7, "x");
  SHOW("%3$*1$.*2$f|%4$lld|%3$g|%5$c%%|%1$d", -9, 2, 3.14159, 1LL << 40, 'c');
  SHOW("%2$Lf %1$hhd %3$La", 300, 2.5L, 0.0L);
  SHOW("%'d %'.2f %'010u", 1234567, 1234.5, 1000u);
  SHOW("%hhu %hd %jd %zu %td %" PRIdLEAST8 " %" PRIxFAST64, 257, 65535, INTMAX_MIN, sizeof(char), text - &text[3], -1, UINT64_MAX);
  SHOW("%a %A %.0a %#.0a %.3a %20a %-+12a|", 1.0, 0.1, 1.5, 2.0, 1.99999, 5e-324, -0.0);
  SHOW("%f %F %+e %05G % g", INFINITY, -INFINITY, NAN, INFINITY, 1e100);
  SHOW("%#o %#x %#.0f %#g %.0d| %+.0d %b", 8, 0, 1.0, 1.0, 0, 0, 5);
  SHOW("%.*s|%.*s|%.99999s|%*s|%.*d", INT_MAX, "all", -1, "all", "all", -4, "a", -1, 0);
  SHOW("%.2s|%s|%p", (char *)NULL, (char *)NULL, (void *)NULL);
  SHOW("%lc%C|%ls|%5.2ls|%-4S|", (wint_t)L'a', (wint_t)L'b', L"wide", L"abc\u00e9", L"w");
  SHOW("%ls", L"caf\u00e9");
  SHOW("%lc", (wint_t)0x20AC);
  SHOW("%-100000d", 1);
  SHOW("%2147483648d", 1);

  signed char tiny;
  short small;
  long long large;
  SHOW("ab%hhncd%hn%300d%lln", &tiny, &small, 1, &large);
  SHOW("%d %d %lld", tiny, small, large);

  char *made, *unmade;
  int length = asprintf(&made, "%2$s%1$s", "a", "b");
  printf("%d %s %d\n", length, made, asprintf(&unmade, "%ls", L"\u00e9"));
  fflush(stdout);
  dprintf(1, "%1$d%1$d\n", 4);
  length = fprintf(stdin, "x");
  printf("%d %d\n", length < 0, errno == EBADF);
}
