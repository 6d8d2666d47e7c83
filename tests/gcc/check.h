/* These programs build with GCC too. A check that fails ends one with its line as the status. */
#define CHECK(condition) \
  do { \
    if (!(condition)) return __LINE__; \
  } while (0)

/* Some releases of GCC put an underscore before each name of C's. */
#define JOIN(a, b) a##b
#define WITH_PREFIX(prefix, name) JOIN(prefix, name)
#define C_NAME(name) WITH_PREFIX(__USER_LABEL_PREFIX__, name)
#define SPELL(text) #text
#define TEXT(text) SPELL(text)
