#pragma once
#include <eshmem/linkage.h>
#include <eshmem/posix_types.h>
#include <stdarg.h>
#include <stddef.h>

ESHMEM_BEGIN_C

typedef struct __eshmem_file FILE;

#define stdin ((FILE *)1)
#define stdout ((FILE *)2)
#define stderr ((FILE *)3)
#define EOF (-1)
#define BUFSIZ 256
#define FILENAME_MAX 256
#define FOPEN_MAX 64
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2

ESHMEM_FORMAT(__printf__, 1, 2) int printf(const char *, ...);
ESHMEM_FORMAT(__printf__, 2, 3) int fprintf(FILE *, const char *, ...);
ESHMEM_FORMAT(__printf__, 2, 3) int sprintf(char *, const char *, ...);
ESHMEM_FORMAT(__printf__, 3, 4) int snprintf(char *, size_t, const char *, ...);
int vprintf(const char *, va_list);
int vfprintf(FILE *, const char *, va_list);
int vsprintf(char *, const char *, va_list);
int vsnprintf(char *, size_t, const char *, va_list);

ESHMEM_FORMAT(__scanf__, 1, 2) int scanf(const char *, ...);
ESHMEM_FORMAT(__scanf__, 2, 3) int fscanf(FILE *, const char *, ...);
ESHMEM_FORMAT(__scanf__, 2, 3) int sscanf(const char *, const char *, ...);
int vscanf(const char *, va_list);
int vfscanf(FILE *, const char *, va_list);
int vsscanf(const char *, const char *, va_list);

int puts(const char *);
int fputs(const char *, FILE *);
int putchar(int);
int putc(int, FILE *);
int fputc(int, FILE *);
size_t fwrite(const void *, size_t, size_t, FILE *);
void perror(const char *);

int getchar(void);
int getc(FILE *);
int fgetc(FILE *);
int ungetc(int, FILE *);
char *fgets(char *, int, FILE *);
size_t fread(void *, size_t, size_t, FILE *);

FILE *fopen(const char *, const char *);
int fclose(FILE *);
int remove(const char *);
int fseek(FILE *, long, int);
long ftell(FILE *);
void rewind(FILE *);
int feof(FILE *);
int ferror(FILE *);
void clearerr(FILE *);
int fileno(FILE *);
FILE *fdopen(int, const char *);

/* Older programs have functions of their own by these names. */
#if defined _GNU_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE || \
    (!defined __STRICT_ANSI__ && __STDC_VERSION__ >= 199901L)
ESHMEM_FORMAT(__printf__, 2, 3) int asprintf(char **, const char *, ...);
ESHMEM_FORMAT(__printf__, 2, 3) int dprintf(int, const char *, ...);
int vdprintf(int, const char *, va_list);
int vasprintf(char **, const char *, va_list);
ssize_t getline(char **, size_t *, FILE *);
ssize_t getdelim(char **, size_t *, int, FILE *);
#endif

/* Nothing is buffered on a core, so these do nothing. */
int fflush(FILE *);
int setvbuf(FILE *, char *, int, size_t);
void setbuf(FILE *, char *);
void setlinebuf(FILE *);

ESHMEM_END_C
