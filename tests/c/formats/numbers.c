// strtod, strtof and strtoll, on chosen texts and on seeded random ones.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const texts[] = {
    "0x1.8p1", "0x10", "0x", "0x.p1", "0X.8", "0x1p", "0x1p+", "-0x0p99999999999999999999", "1e+", ".e1", "-.", " \t+1.e1x",
    "infinity", "-INFinit", "nan", "-nan(1)", "nan(0x7b)", "nan(a_b)", "nan(1", "nan()", "1e-320", "1e-46", "1e39", "1e309",
    "1e-99999999999999999999", "0e999", "0x1p-1074", "0x1p-1075", "0x1.0000000000000000000000001p-1075", "0x1p-149",
    "0x1.fffffffffffff8p1023", "0x1.fffffffffffff7p1023", "0x1.ffffffp127", "0x1.fffffffffffff8p-1023",
    "0x1.fffffffffffffp-1023", "2.2250738585072011e-308", "2.2250738585072012e-308", "2.2250738585072013e-308",
    "1.17549433e-38", "1.1754943e-38", "0x1.00000000000008p0", "0x1.00000000000018p0", "9007199254740993.0000000000000000000000001",
    "1.40129846432481707092372958328991613128026194187651577175706828388979108268586060148663818836212158203125e-45",
    "                                                                      0000000000000000000000000000000000012,",
    "9223372036854775808", "-9223372036854775808", "0778", "z",
};

static void show(const char *text, int shows_errno) {
  char *end;
  errno = 0;
  union { double value; unsigned long long bits; } wide = {strtod(text, &end)};
  printf("%s: %llx %d %d", text, wide.bits, (int)(end - text), shows_errno && errno == ERANGE);
  errno = 0;
  union { float value; unsigned bits; } narrow = {strtof(text, &end)};
  printf(", %x %d %d", narrow.bits, (int)(end - text), shows_errno && errno == ERANGE);
  errno = 0;
  long long whole = strtoll(text, &end, 0);
  printf(", %lld %d %d\n", whole, (int)(end - text), shows_errno && errno == ERANGE);
}

int main(void) {
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) show(texts[i], 1);

  // Runs of 0, 8 and f make ties, and the exponents lie around the ends of both ranges.
  static const int exponents[] = {-1080, -1030, -155, -135, 0, 120, 1015};
  srand48(1);
  for (int round = 0; round < 400; round++) {
    char text[48] = "0x1.";
    int digits = lrand48() % 24;
    for (int i = 0; i < digits; i++) text[4 + i] = "000008ffff13"[lrand48() % 12];
    sprintf(text + 4 + digits, "p%d", exponents[round % 7] + (int)(lrand48() % 12));
    // Older releases of glibc miss some underflows of inexact subnormal numbers.
    show(text, strtod(text, NULL) > 1e-37 || strtod(text, NULL) == 0);
  }
  errno = 0;
  long none = strtol("1", NULL, 37);
  printf("%ld %d %Lg\n", none, errno == EINVAL, strtold("0x1p-2", NULL));
}
