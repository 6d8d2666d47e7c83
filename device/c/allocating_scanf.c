/* Takes the place of the C library's two scanning functions, in a program that scans with `%m`. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* The contract's numbers for these calls. */
enum call { SCAN = 0x62, SCAN_TEXT = 0x63, ALLOCATED = 0x71 };

int __eshmem_call_host(enum call, const void *, const void *, const void *);

static size_t next_size(void *block) { return __eshmem_call_host(ALLOCATED, block, NULL, NULL); }

static int scan(enum call call, const void *source, const char *format, va_list arguments) {
  /* This tells the host that blocks will follow. */
  next_size(NULL);
  int count = __eshmem_call_host(call, source, format, arguments);
  void *block = NULL;
  for (size_t size; (size = next_size(block)) != 0;) {
    block = malloc(size);
    if (!block) {
      errno = ENOMEM;
      return EOF;
    }
  }
  return count;
}

/* Weak, so that a program's own still win. These come before the C library's. */
__attribute__((weak)) int vfscanf(FILE *file, const char *format, va_list arguments) {
  return scan(SCAN, file, format, arguments);
}

__attribute__((weak)) int vsscanf(const char *text, const char *format, va_list arguments) {
  return scan(SCAN_TEXT, text, format, arguments);
}
