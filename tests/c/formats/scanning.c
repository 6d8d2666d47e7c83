// The forms of scanf that C99 and POSIX define.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

// clang does not know `%m[`.
#pragma clang diagnostic ignored "-Wformat"

#define COUNT(all) (int)(sizeof all / sizeof *all)

static const char *const inputs[] = {
    "", "  ", "12 x", "-0x1Fz", "017", "+", "-x", "1,000", "99999999999999999999", "0x1.8p+1,", ".5e1.", ".",
    "1e999", "1e-999", "-INFINITY!", "infinite", "inf", "NaN", "nax", "(nil)", "%5", "]a-z", "b-^",
};
static const char *const formats[] = {
    "%d", "%i", "%2i", "%hhu", "%ho", "%llx", "%'lld", "%llu", "%f", "%la", "%4lg", "%lE", "%c", "%3c", "%s",
    "%2s", "%[]a-c]", "%[^-z]", "%[z-a]", "%[0-9-]", "%%%d", " %c", "x%d", "%*3d %c", "%lc", "%2ls", "%1l[0-9]",
};

static void every_pair(void) {
  for (int i = 0; i < COUNT(formats); i++) {
    for (int j = 0; j < COUNT(inputs); j++) {
      char format[16];
      unsigned long long stored[3] = {-1ull, -1ull, -1ull};
      int used = -1;
      errno = 0;
      int count = sscanf(inputs[j], strcat(strcpy(format, formats[i]), "%n"), stored, &used);
      printf("%s of '%s': %d %d %llx %llx %d\n", formats[i], inputs[j], count, used, stored[0], stored[1],
             errno == ERANGE);
    }
  }
}

int main(void) {
  every_pair();

  int first, second;
  long double real;
  void *pointer = &first;
  int count = sscanf("1 2 skip 2.5 (nil)", "%2$d %1$d %*s %3$Lf %4$p", &first, &second, &real, &pointer);
  printf("%d %d %d %Lg %d\n", count, first, second, real, !pointer);

  char *word, *letters, *pair, *none = NULL;
  wchar_t *wide;
  count = sscanf("hello abc12 wide", "%ms %m[a-z]%2mc %mls %ms", &word, &letters, &pair, &wide, &none);
  printf("%d %s %s %.2s %ls %d\n", count, word, letters, pair, wide, !none);
  free(word), free(letters), free(pair), free(wide);

  // What a conversion does not use stays in the stream.
  count = scanf("%d%*[ ]-%d ", &first, &second);
  printf("%d %d %d %c\n", count, first, second, getchar());
  count = scanf(" %m[^\n]", &word);
  printf("%d %s %d\n", count, word, scanf("%d", &first));
}
