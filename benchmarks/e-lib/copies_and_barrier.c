/* Times e-lib's copies and barrier. It uses nothing but e-lib, so it builds with the eSDK too.
 * The first core leaves each figure in `cycles`, and eshmem's build also prints them. */
#include <e_lib.h>
#ifdef __ESHMEM__
#include <stdio.h>
#endif

#define REPEATS 8
#define LARGEST 4096
#define DRAM_OFFSET 0x1100000

enum { WRITE, READ, DMA_OUT, DMA_IN, COPIES };
enum { NEIGHBOUR, DRAM, PLACES };
enum { SHAPES = 7 };

/* Each is a length, and how far the near and the far end lie past an 8-byte boundary. */
static volatile unsigned shapes[SHAPES][3] = {
    {4, 0, 0}, {8, 0, 0}, {64, 0, 0}, {LARGEST, 0, 0}, {511, 1, 1}, {512, 0, 4}, {512, 0, 1}};

static char buffer[LARGEST + 16] ALIGN(8);
static volatile e_barrier_t flags[16];
static volatile e_barrier_t *targets[16];

struct {
  unsigned copies[COPIES][PLACES][SHAPES], barrier;
} cycles;

/* The cycles of one pass, with the loop. The timer's own cost is measured and taken off. */
#define TIME(result, statement) \
  do { \
    unsigned first = e_ctimer_get(E_CTIMER_0), start = e_ctimer_get(E_CTIMER_0); \
    for (int pass = 0; pass < REPEATS; pass++) statement; \
    result = (start - e_ctimer_get(E_CTIMER_0) - (first - start)) / REPEATS; \
  } while (0)

static __attribute__((noinline)) void time_copies(int place, int shape) {
  unsigned length = shapes[shape][0];
  char *near = buffer + shapes[shape][1];
  char *far = (place == DRAM ? (char *)DRAM_OFFSET : buffer) + shapes[shape][2];
  const void *remote = place == DRAM ? (const void *)&e_emem_config : &e_group_config;
  char *global = place == DRAM ? far + e_emem_config.base : e_get_global_address(0, 1, far);
  TIME(cycles.copies[READ][place][shape], e_read(remote, near, 0, 1, far, length));
  TIME(cycles.copies[DMA_IN][place][shape], e_dma_copy(near, global, length));
  TIME(cycles.copies[WRITE][place][shape], e_write(remote, near, 0, 1, far, length));
  e_wait(E_CTIMER_1, 20000);
  /* DRAM mishandles doublewords that follow one another to one address, so the place moves on. */
  TIME(cycles.copies[DMA_OUT][place][shape], e_dma_copy(global + pass % 2 * 8, near, length));
  e_wait(E_CTIMER_1, 20000);
}

int main(void) {
  unsigned barrier;
  e_barrier_init(flags, targets);
  e_ctimer_set(E_CTIMER_0, E_CTIMER_MAX);
  e_ctimer_start(E_CTIMER_0, E_CTIMER_CLK);
  e_barrier(flags, targets);
  e_barrier(flags, targets);
  TIME(barrier, e_barrier(flags, targets));
  if (e_group_config.core_row != 0 || e_group_config.core_col != 0) return 0;

  cycles.barrier = barrier;
  for (int place = 0; place < PLACES; place++)
    for (int shape = 0; shape < SHAPES; shape++) time_copies(place, shape);
#ifdef __ESHMEM__
  static const char *const names[] = {"e_write", "e_read", "e_dma_copy out", "e_dma_copy in"};
  for (int copy = 0; copy < COPIES; copy++)
    for (int place = 0; place < PLACES; place++) {
      printf("%-15s %-9s", names[copy], place == DRAM ? "DRAM" : "neighbour");
      for (int shape = 0; shape < SHAPES; shape++) printf(" %7u", cycles.copies[copy][place][shape]);
      printf("\n");
    }
  printf("e_barrier %u\n", cycles.barrier);
#endif
  return 0;
}
