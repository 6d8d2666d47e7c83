/* Uses each part of newlib that needs the host. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>

int scale = 1;
int result;

int main(void) {
    struct timeval before, after;
    struct stat status;
    gettimeofday(&before, NULL);

    FILE *file = fopen("data.txt", "w+");
    fprintf(file, "%d\n", 6 * scale);
    rewind(file);
    fscanf(file, "%d", &result);
    fclose(file);
    stat("data.txt", &status);
    printf("read %d from %ld bytes, %.2f\n", result, (long)status.st_size, 2.5);

    gettimeofday(&after, NULL);
    printf("time moves: %d\n", before.tv_sec == 0 && after.tv_usec > before.tv_usec);
    printf("no such file: %d\n", !fopen("missing", "r") && errno == ENOENT);
    fputs("done\n", stderr);
    return 3;
}
