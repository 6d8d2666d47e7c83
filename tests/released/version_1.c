#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
  shmem_init();
  int *far = malloc(100000), number;
  if (shmem_my_pe() == 0 && scanf("%d", &number) == 1) {
    char text[32];
    far[20000] = number + strtol(arguments[1], NULL, 16);
    snprintf(text, sizeof text, "%d %.1f", far[20000], strtod("2.5", NULL));
    FILE *file = fopen("out.txt", "w");
    fputs(text, file);
    fclose(file);
    printf("%s of %d\n", text, shmem_n_pes());
  }
  shmem_finalize();
  return 3;
}
