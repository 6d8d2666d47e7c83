/* e-lib and SHMEM in one program. An argument names a mistake to make. */
#include <e_lib.h>
#include <shmem.h>
#include <string.h>
#include <unistd.h>

#define WORDS 128

static int outbox[WORDS] ALIGN(8), inbox[WORDS] ALIGN(8), fetched[WORDS] ALIGN(8);
static volatile e_barrier_t flags[16];
static e_barrier_t *targets[16];
static e_mutex_t mutex;
static volatile int expiries;

void __attribute__((interrupt("timer0"), disinterrupt)) on_expiry(int unused) { expiries++; }

int main(int count, char **arguments) {
  const char *mistake = count > 1 ? arguments[1] : "";
  int *fixed = (int *)0x6000;
  unsigned row, column;
  shmem_init();
  int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes(), wrong = 0;
  int before = (me + shmem_n_pes() - 1) % shmem_n_pes();
  e_neighbor_id(E_NEXT_CORE, E_GROUP_WRAP, &row, &column);
  e_barrier_init(flags, targets);
  for (int i = 0; i < WORDS; i++) outbox[i] = me * WORDS + i;
  shmem_barrier_all();

  /* Both libraries want both channels. */
  for (int round = 0; round < 2; round++) {
    e_dma_desc_t read;
    shmem_int_put_nbi(inbox, outbox, WORDS, next);
    e_dma_set_desc(E_DMA_0, E_DMA_ENABLE | E_DMA_MASTER | E_DMA_WORD | E_DMA_MSGMODE, 0, 4, 4, 40,
                   1, 0, 0, e_get_global_address(row, column, outbox), fetched, &read);
    e_dma_start(&read, E_DMA_0);
    shmem_int_get(fetched + 40, outbox + 40, 40, next);
    e_dma_copy(fetched + 80, e_get_global_address(row, column, outbox + 80), 48 * sizeof(int));
    e_dma_wait(E_DMA_0);
    shmem_barrier_all();
    for (int i = 0; i < WORDS; i++) {
      wrong |= fetched[i] != next * WORDS + i || inbox[i] != before * WORDS + i;
      fetched[i] = inbox[i] = 0;
    }
    shmem_barrier_all();
  }

  wrong |= fixed[1] != 0;
  e_write(&e_group_config, &me, row, column, fixed, sizeof me);
  e_wait(E_CTIMER_1, 3000);
  if (strcmp(mistake, "race") != 0) e_barrier(flags, targets);
  wrong |= fixed[0] != before; /* race */

  e_mutex_lock(0, 0, &mutex); /* mutex */
  ++*(int *)e_get_global_address(0, 0, fixed + 2);
  if (strcmp(mistake, "mutex") != 0 || me != 1) e_mutex_unlock(0, 0, &mutex);
  if (strcmp(mistake, "barrier") != 0 || me != 2) e_barrier(flags, targets); /* barrier */
  wrong |= me == 0 && fixed[2] != shmem_n_pes();

  e_irq_mask(E_TIMER0_INT, E_FALSE);
  e_wait(E_CTIMER_0, 100);
  usleep(1);
  if (strcmp(mistake, "timer") == 0) e_wait(E_CTIMER_1, 1); /* timer */
  return wrong || expiries != 1;
}
