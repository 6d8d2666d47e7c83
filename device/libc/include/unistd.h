#pragma once
#include <eshmem/linkage.h>
#include <eshmem/posix_types.h>
#include <stddef.h>
#include <stdint.h>

ESHMEM_BEGIN_C

#define _POSIX_VERSION 200809L
#define _POSIX_TIMERS _POSIX_VERSION
#define _POSIX_MONOTONIC_CLOCK _POSIX_VERSION

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define W_OK 2
#define R_OK 4
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define _SC_CLK_TCK 2
#define _SC_PAGESIZE 8
#define _SC_PAGE_SIZE _SC_PAGESIZE
#define _SC_NPROCESSORS_CONF 9
#define _SC_NPROCESSORS_ONLN 10

extern char *optarg;
extern int optind, opterr, optopt;
int getopt(int, char *const[], const char *);

unsigned int sleep(unsigned int);
int usleep(useconds_t);
ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
off_t lseek(int, off_t, int);
int close(int);
int access(const char *, int);
int unlink(const char *) __asm__("remove");
ESHMEM_NORETURN void _exit(int) __asm__("_Exit");

/* The PE's number plus 1. */
pid_t getpid(void);
/* The core's id, such as "core-808". */
int gethostname(char *, size_t);

/* There is one user. Programs mix its number into their seeds. */
ESHMEM_INLINE uid_t getuid(void) { return 0; }

/* Output passes through the host, a line at a time. */
ESHMEM_INLINE int isatty(int __descriptor) { return (void)__descriptor, 0; }

/* There are no pages. Programs use their size to align buffers, for which 8 bytes are enough. */
ESHMEM_INLINE int getpagesize(void) { return 8; }

ESHMEM_INLINE long sysconf(int __name) {
  if (__name == _SC_CLK_TCK) return 1000000;
  if (__name == _SC_PAGESIZE) return getpagesize();
  return __name == _SC_NPROCESSORS_CONF || __name == _SC_NPROCESSORS_ONLN ? 1 : -1;
}

ESHMEM_END_C
