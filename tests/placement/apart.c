/* Has pointers to code and to constants in its data, then fails. */
#include <assert.h>
#include <stdio.h>

static int cube(int n) { return n * n * n; }
static int (*volatile operation)(int) = cube;
static const char *const names[] = {"none", "one", "two", "three"};
static const int numbers[500] = {[1] = 2, 3, 4};

#define SHOW(n) printf("%s %d%c", names[argc + n], operation(numbers[argc + n]), n < 2 ? ' ' : '\n')
#define TEN(x) x x x x x x x x x x
static volatile int sink;

int main(int argc, char **argv) {
  TEN(TEN(sink += sink * argc;))
  SHOW(0);
  SHOW(1);
  SHOW(2);
  assert(argc == 2);
}
