#pragma once
#include <eshmem/linkage.h>
#include <alloca.h>
#include <stddef.h>

ESHMEM_BEGIN_C

#ifndef __STRICT_ANSI__
#include <sys/types.h>
#endif

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void *aligned_alloc(size_t, size_t);
int posix_memalign(void **, size_t, size_t);
void free(void *);

ESHMEM_NORETURN void exit(int);
ESHMEM_NORETURN void _Exit(int);
ESHMEM_NORETURN void abort(void);
int atexit(void (*)(void));
char *getenv(const char *);
int setenv(const char *, const char *, int);
int unsetenv(const char *);
int putenv(char *);

int atoi(const char *);
long atol(const char *);
long long atoll(const char *);
double atof(const char *);
long strtol(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
float strtof(const char *, char **);
double strtod(const char *, char **);
long double strtold(const char *, char **) __asm__("strtod");

int rand(void);
int rand_r(unsigned int *);
void srand(unsigned int);
long random(void);
void srandom(unsigned int);
void srand48(long);
double drand48(void);
long lrand48(void);
long mrand48(void);
double erand48(unsigned short[3]);
long nrand48(unsigned short[3]);
long jrand48(unsigned short[3]);

void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));

int abs(int);
long labs(long);
long long llabs(long long);

#define ESHMEM_DIVISION(name, type) \
  typedef struct { type quot, rem; } name##_t; \
  ESHMEM_INLINE name##_t name(type __a, type __b) { \
    name##_t __result; \
    __result.quot = __a / __b; \
    __result.rem = __a % __b; \
    return __result; \
  }
ESHMEM_DIVISION(div, int)
ESHMEM_DIVISION(ldiv, long)
ESHMEM_DIVISION(lldiv, long long)

ESHMEM_END_C
