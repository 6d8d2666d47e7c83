/* Its deepest chain of calls is main, outer, inner. */
#define FRAME(name, words, rest) \
  __attribute__((noinline)) int name(int index) { \
    volatile int values[words]; \
    values[index] = 0; \
    return rest + values[index]; \
  }

FRAME(inner, 100, 0)
FRAME(outer, 50, inner(index))
FRAME(aside, 120, 0)

int main(int argc, char **argv) { return aside(argc) + outer(argc); }
