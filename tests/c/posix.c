/* Prints the same here as with the host's own C library. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static _Thread_local int caught;
struct timeval without_its_header;

static void options(void) {
  char *words[] = {"x", "one", "-vn", "5", "two", "-", "-qv", "three", "--", "-q", NULL};
  for (int letter; (letter = getopt(10, words, "vqn:")) != -1;) printf("%c=%s ", letter, optarg ? optarg : "");
  for (int i = 0; i < 10; i++) printf("%s%s ", i == optind ? "|" : "", words[i]);
  puts("");
}

static void paths(void) {
  const char *all[] = {"", "/", "///", "a", "a/", "/a", "/a/bc//", "ab//c", "../a.c"};
  for (int i = 0; i < 9; i++) printf("%s %s, ", dirname(strdup(all[i])), basename(strdup(all[i])));
  puts("");
}

static void environment(void) {
  setenv("GREETING", "kept", 0), setenv("FRESH", "one", 0);
  printf("%s %s %d ", getenv("GREETING"), getenv("FRESH"), getenv("GREETING") == getenv("GREETING"));
  putenv("FRESH=a=b"), unsetenv("GREETING");
  printf("%s %d\n", getenv("FRESH"), !getenv("GREETING"));
}

static void files(void) {
  char *text, *line = NULL;
  size_t size = 0;
  int length = asprintf(&text, "%40d\nlast", 7), file = open("made", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  write(file, text, length), close(file);
  file = open("made", O_RDWR | O_CREAT, 0600);
  lseek(file, 2, SEEK_SET), write(file, "ab", 2), close(file);
  printf("%d %d ", open("made", O_WRONLY | O_CREAT | O_EXCL, 0600), open("absent", O_WRONLY));
  struct stat status;
  printf("%d %d %d ", stat("absent", &status), access("absent", F_OK), access("made", R_OK | W_OK));
  printf("%ld ", stat("made", &status) ? -1 : (long)status.st_size);
  FILE *stream = fdopen(open("made", O_RDONLY), "r");
  while ((length = getline(&line, &size, stream)) >= 0) printf("%d %s", length, line);
  printf(" %d\n", unlink("made"));
}

static void dates(void) {
  setenv("TZ", "UTC", 1);
  for (int month = -3; month < 30; month += 5) {
    struct tm date = {.tm_year = 99, .tm_mon = month, .tm_mday = 31, .tm_hour = 25, .tm_sec = -1};
    long time = mktime(&date);
    printf("%ld %d %d, ", time, date.tm_mday, date.tm_wday);
  }
}

static void note(int number) { caught = number; }

int main(void) {
  options(), paths(), environment(), files(), dates();
  printf("%d %d %d\n", _POSIX_VERSION >= 200112L, getuid() == getuid(), ENFILE + ETXTBSY + EWOULDBLOCK);
  signal(SIGINT, note), raise(SIGINT);
  printf("%d %d\n", caught, signal(SIGINT, SIG_IGN) == note);
  return raise(SIGINT);
}
