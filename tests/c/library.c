/* Prints the same here as with the host's own C library. */
#define _DEFAULT_SOURCE
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Keeps the compiler from working the answers out. */
static const char *opaque(const char *volatile text) { return text; }

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void farewell(void) { puts("at exit"); }
__attribute__((constructor)) static void greeting(void) { puts("before main"); }

static void printing(void) {
  char text[12];
  printf("%d %lld %5.2f %hhd %c %*.*s|%-4x|%" PRIu64 " %Lg %%\n", -1, -(1LL << 40), 2.345, 200, 'c', 5,
         2, "text", 255u, UINT64_MAX, 1e-7L);
  printf("%d %s\n", snprintf(text, sizeof text, opaque("%zu and %s"), sizeof text, "too long"), text);
}

static void parsing(void) {
  char word[8], rest[8], *end;
  int first, used;
  double second;
  int count = sscanf(opaque(" 0x1f,2.5e1 abc-x;"), "%i,%lf %[a-c]-%[^;]%n", &first, &second, word, rest, &used);
  printf("%d %d %g %s %s %d %d\n", count, first, second, word, rest, used, sscanf(opaque(""), "%d", &first));
  long long big = strtoll(opaque("-99999999999999999999x"), &end, 10);
  printf("%lld %d %s %ld %g\n", big, errno == ERANGE, end, strtol(opaque("017"), NULL, 0), atof(opaque("-.5e")));
  char line[16];
  while (scanf("%d", &first) == 1) printf("read %d\n", first);
  printf("%s", fgets(line, sizeof line, stdin));
  first = getchar();
  printf("%d %d\n", first, !!feof(stdin));
}

static void strings(void) {
  char text[24];
  strncat(strcpy(text, opaque(",one,,")), opaque("two,three"), 6);
  for (char *word = strtok(text, ","); word; word = strtok(NULL, ",")) printf("%c%s ", toupper(*word), word + 1);
  printf("%s %s %d %d\n", strstr(opaque("aaab"), "aab"), strrchr(opaque("a/b/c"), '/'),
         strcmp(opaque("ab"), "abc") < 0, strcasecmp(opaque("AB"), "ab"));
}

static void options(int argc, char **argv) {
  static const struct option known[] = {{"size", required_argument, NULL, 's'}, {0}};
  opterr = 0;
  for (int letter; (letter = getopt_long(argc, argv, "+vqn:", known, NULL)) != -1;)
    printf("%c=%s ", letter, optarg ? optarg : "");
  printf("%s %s %d\n", argv[optind], getenv("GREETING"), !getenv("UNSET_NAME"));
}

static void memory(void) {
  int *numbers = calloc(9, sizeof *numbers), key = 3;
  for (int i = 1; i < 9; i++) numbers[i] = i * 7 % 9;
  numbers = realloc(numbers, 200000);
  qsort(numbers, 9, sizeof *numbers, by_value);
  for (int i = 0; i < 9; i++) printf("%d ", numbers[i]);
  printf("%td\n", (int *)bsearch(&key, numbers, 9, sizeof key, by_value) - numbers);
  free(numbers);
}

static void numbers(void) {
  double x = atof(opaque("2.5"));
  double complex z = csqrt(CMPLX(-x, 1)) / CMPLX(1, x);
  time_t leap_day = 951827696;
  int exponent;
  srand48(7);
  printf("%.10f %.10f %g %ld ", creal(z), asinh(x), remainder(x, 1), lrand48());
  printf("%g ", frexp(x, &exponent));
  printf("%d %s", exponent, asctime(gmtime(&leap_day)));
}

int main(int argc, char **argv) {
  atexit(farewell);
  printing(), parsing(), strings(), options(argc, argv), memory(), numbers();
  exit(3);
}
