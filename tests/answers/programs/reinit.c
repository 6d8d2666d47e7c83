// The last shmem_finalize releases the heap, teams and contexts, and an inner one does not.
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  void *first_block = NULL, *first_private = NULL;
  int same_blocks = 0, kept_blocks = 0, same_private = 0;
  for (int round = 0; round < 6; round++) {
    shmem_init();
    void *freed = shmem_malloc(100), *block = shmem_malloc(8000);
    shmem_free(freed);

    shmem_init();
    shmem_finalize();
    char *later = shmem_malloc(200);
    kept_blocks += later >= (char *)block + 8000;

    shmem_team_t row, column, whole;
    shmem_ctx_t context;
    shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column);
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &whole);
    shmem_team_create_ctx(whole, 0, &context);
    shmem_team_destroy(round % 3 == 0 ? row : round % 3 == 1 ? column : whole);
    shmem_finalize();

    // A team that is left over would move it.
    void *volatile private = malloc(400);
    if (round == 0) first_block = block, first_private = private;
    same_blocks += block && block == first_block;
    same_private += private == first_private;
    free(private);
  }
  printf("%d %d %d\n", same_blocks, kept_blocks, same_private);
}
