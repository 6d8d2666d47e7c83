#include <stdio.h>

int main(void) {
  for (unsigned line = 0;; line++) printf("%01000u\n", line);
}
