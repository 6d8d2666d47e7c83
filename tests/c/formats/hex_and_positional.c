// Forms that the optimiser may fold, or leave to the library.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const char *texts[] = {"0x1.8p1", "0x10", "1e-320", "infinity", "nan(1)", "1e+", ".e1"};
  for (int i = 0; i < 7; i++) {
    char *rest;
    double number = strtod(texts[i], &rest);
    printf("%s -> %g rest '%s'\n", texts[i], number, rest);
  }
  double number = 0;
  int count = sscanf("0x1.8p+1", "%la", &number);
  printf("%d %g\n", count, number);
  printf("%2$s %1$d\n", 7, "x");
  printf("%'d\n", 1234);
}
