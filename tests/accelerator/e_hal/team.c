/* SHMEM's job is the workgroup. */
#include <e-lib.h>
#include <shmem.h>

#include "shared.h"

static int own, sum;

int main(void) {
    shmem_init();
    own = shmem_my_pe() == (int)(e_group_config.core_row * 3 + e_group_config.core_col) ? e_get_coreid() : 0;
    shmem_barrier_all();
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &sum, &own, 1);
    *(volatile int *)DONE = sum;
    shmem_finalize();
}
