/* Collectives on teams and on active sets. */
#include <complex.h>

#include "check.h"

#define MOST_PES 64

static int me, n;
static long pSync[SHMEM_SYNC_SIZE];
static int from[2 * MOST_PES], to[2 * MOST_PES], pWrk[SHMEM_REDUCE_MIN_WRKDATA_SIZE];

static void on_the_world(void) {
  static float complex turn;
  for (int i = 0; i < 2 * n; i++) from[i] = 1000 * me + i;
  CHECK(shmem_broadcast(SHMEM_TEAM_WORLD, to, from, 2, n - 1) == 0 && to[1] == 1000 * (n - 1) + 1);
  shmem_fcollect(SHMEM_TEAM_WORLD, to, from, 2);
  CHECK(to[2 * n - 1] == 1000 * (n - 1) + 1);
  shmem_collect(SHMEM_TEAM_WORLD, to, from, me % 2);
  CHECK(n < 4 || (to[0] == 1000 && to[1] == 3000));
  shmem_alltoall(SHMEM_TEAM_WORLD, to, from, 2);
  CHECK(to[2 * n - 1] == 1000 * (n - 1) + 2 * me + 1);
  shmem_alltoalls(SHMEM_TEAM_WORLD, to, from, 1, 2, 1);
  CHECK(to[n - 1] == 1000 * (n - 1) + 2 * me);
  shmem_sum_exscan(SHMEM_TEAM_WORLD, to, from, 2);
  CHECK(to[1] == 500 * me * (me - 1) + me);
  turn = I;
  shmem_prod_reduce(SHMEM_TEAM_WORLD, &turn, &turn, 1);
  const float complex powers_of_i[4] = {1, I, -1, -I};
  CHECK(turn == powers_of_i[n % 4]);
}

static void on_the_even_pes(void) {
  int size = (n + 1) / 2;
  to[0] = -1;
  if (me % 2) return;
  shmem_broadcast32(to, from + 1, 1, 0, 0, 1, size, pSync);
  CHECK(to[0] == (me ? 1 : -1));
  shmem_int_max_to_all(to, from, 2, 0, 1, size, pWrk, pSync);
  CHECK(to[1] == 2000 * (size - 1) + 1);
  shmem_barrier(0, 1, size, pSync);
}

static void on_a_reversed_team(void) {
  static int rank;
  shmem_team_t team, owner;
  shmem_team_config_t config = {.num_contexts = 3};
  shmem_ctx_t context;
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n + 1, NULL, 0, &team) != 0 && !team);
  shmem_team_split_strided(SHMEM_TEAM_WORLD, n - 1, -1, n, &config, SHMEM_TEAM_NUM_CONTEXTS, &team);
  config.num_contexts = 0;
  shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config);
  CHECK(config.num_contexts == 3 && shmem_team_translate_pe(team, 0, SHMEM_TEAM_WORLD) == n - 1);
  CHECK(!shmem_team_create_ctx(team, 0, &context) && !shmem_ctx_get_team(context, &owner));
  rank = shmem_team_my_pe(owner);
  shmem_sync(team);
  CHECK(rank == n - 1 - me && shmem_g(context, &rank, n - 1) == n - 1);
  shmem_ctx_destroy(context);
  shmem_team_destroy(team);
}

int main(void) {
  shmem_init();
  me = shmem_my_pe();
  n = shmem_n_pes();
  on_the_world();
  on_the_even_pes();
  on_a_reversed_team();
  shmem_finalize();
}
