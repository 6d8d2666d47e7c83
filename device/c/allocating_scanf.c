/* Takes the place of the C library's two scanning functions, in a program that scans with `%m`. */
#include <errno.h>
#include <eshmem/host_calls.h>
#include <stdio.h>
#include <stdlib.h>

static size_t next_size(void *block) { return __eshmem_call_host(ESHMEM_ALLOCATED, block, NULL, NULL); }

static int scan(enum __eshmem_call call, const void *source, const char *format, va_list arguments) {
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
  return scan(ESHMEM_SCAN, file, format, arguments);
}

__attribute__((weak)) int vsscanf(const char *text, const char *format, va_list arguments) {
  return scan(ESHMEM_SCAN_TEXT, text, format, arguments);
}
