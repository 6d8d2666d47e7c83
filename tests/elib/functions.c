/* Every function of e-lib, on a workgroup of any shape. It is also built as C++. */
#include <e-lib.h>
#include <e_trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  do { \
    if (!(condition)) fail(__LINE__); \
  } while (0)
#define GROUP e_group_config
#define MOST_CORES 16

static __attribute__((noinline)) void fail(int line) {
  printf("core %u,%u: line %d\n", GROUP.core_row, GROUP.core_col, line);
  abort();
}

static volatile e_barrier_t flags[MOST_CORES];
static volatile e_barrier_t *targets[MOST_CORES];
static unsigned me, cores, next_row, next_column, before;

/* No barrier waits for writes between two other cores, so this also gives them time to land. */
static __attribute__((noinline)) void meet(void) {
  e_barrier(flags, targets);
  e_wait(E_CTIMER_0, 4000);
  e_barrier(flags, targets);
}

static unsigned neighbour(e_coreid_wrap_t way, e_coreid_wrap_t ring) {
  unsigned row, column;
  e_neighbor_id(way, ring, &row, &column);
  return row * GROUP.group_cols + column;
}

static void places(void) {
  unsigned columns = GROUP.group_cols, own_row = GROUP.core_row, own_column = GROUP.core_col;
  unsigned id = e_get_coreid(), row, column;
  CHECK(GROUP.objtype == E_EPI_GROUP && GROUP.chiptype == E_E16G301);
  CHECK(e_emem_config.objtype == E_EXT_MEM && e_emem_config.base == 0x8E000000);
  CHECK(id == (GROUP.group_row + own_row) * 64 + GROUP.group_col + own_column);
  CHECK(id == e_coreid_from_coords(own_row, own_column));
  e_coords_from_coreid(id, &row, &column);
  CHECK(row == own_row && column == own_column);

  void *own = e_get_global_address(E_SELF, E_SELF, &me), *dram = (void *)0x8F000000;
  CHECK((unsigned)own == (id << 20) + (unsigned)&me && e_get_global_address(0, 0, dram) == dram);
  CHECK(e_is_on_core(&me) && e_is_on_core(own) && !e_is_on_core(dram));
  CHECK(e_is_on_core(e_get_global_address(0, 0, &me)) == (me == 0));

  CHECK(neighbour(E_NEXT_CORE, E_GROUP_WRAP) == (me + 1) % cores);
  CHECK(neighbour(E_PREV_CORE, E_GROUP_WRAP) == before);
  CHECK(neighbour(E_NEXT_CORE, E_COL_WRAP) == (me + columns) % cores);
  CHECK(neighbour(E_PREV_CORE, E_COL_WRAP) == (me + cores - columns) % cores);
  CHECK(neighbour(E_NEXT_CORE, E_ROW_WRAP) == me - own_column + (own_column + 1) % columns);
  CHECK(neighbour(E_PREV_CORE, E_ROW_WRAP) == me - own_column + (own_column + columns - 1) % columns);
}

static unsigned char outbox[96] ALIGN(8), inbox[96] ALIGN(8), fetched[96] ALIGN(8);

static unsigned char byte_of(unsigned core, unsigned index) { return 1 + (core * 7 + index) % 255; }

/* Whether `buffer` has these bytes of a core's outbox, and zeros elsewhere. It is then cleared. */
static __attribute__((noinline)) int took(unsigned char *buffer, unsigned core, unsigned start,
                                          unsigned length) {
  for (unsigned i = 0; i < sizeof inbox; i++) {
    if (buffer[i] != (i - start < length ? byte_of(core, i) : 0)) return 0;
    buffer[i] = 0;
  }
  return 1;
}

static void *next_cores(void *pointer) {
  return e_get_global_address(next_row, next_column, pointer);
}

static void copies(void) {
  static const unsigned char shapes[][2] = {{0, 96}, {4, 44}, {2, 6}, {3, 37}, {8, 0}};
  for (unsigned i = 0; i < sizeof outbox; i++) outbox[i] = byte_of(me, i);
  meet();
  for (unsigned i = 0; i < 5; i++) {
    unsigned start = shapes[i][0], length = shapes[i][1], after = (me + 1) % cores;
    unsigned char *from = outbox + start, *to = inbox + start, *back = fetched + start;
    CHECK(e_read(&GROUP, back, next_row, next_column, from, length) == next_cores(from));
    CHECK(took(fetched, after, start, length));
    CHECK(e_dma_copy(back, next_cores(from), length) == E_OK && took(fetched, after, start, length));

    CHECK(e_write(&GROUP, from, next_row, next_column, to, length) == next_cores(to));
    meet();
    CHECK(took(inbox, before, start, length));
    meet();
    e_dma_copy(next_cores(to), from, length);
    meet();
    CHECK(took(inbox, before, start, length));
    meet();
  }
  static const unsigned char least[] = {0, 0, 100, 240};
  /* Every pair of alignments, with lengths on both sides of each of the copy's loops. */
  for (unsigned shape = me; shape < 8 * 8 * 4; shape += cores) {
    unsigned start = shape % 8, skip = shape / 8 % 8, length = shape * 37 % 61 + least[shape / 64];
    static unsigned char copy[320] ALIGN(8);
    const unsigned char *code = (const unsigned char *)0x100 + skip;
    e_read(&GROUP, copy + start, E_SELF, E_SELF, code, length);
    for (unsigned i = 0; i < sizeof copy; copy[i++] = 0)
      CHECK(copy[i] == (i - start < length ? code[i - start] : 0));
  }
  char *offset = (char *)0x1100000 + me * sizeof outbox;
  CHECK(e_write(&e_emem_config, outbox, 0, 0, offset, 96) == offset + e_emem_config.base);
  meet();
  e_read(&e_emem_config, fetched, 0, 0, offset, 96);
  CHECK(took(fetched, me, 0, 96));
}

static volatile unsigned served[10], order;

/* Arithmetic of both kinds, in the middle of the program's own. */
static __attribute__((noinline)) void serve(unsigned interrupt) {
  static volatile float weight = 1.5f;
  served[interrupt] += (unsigned)(weight * weight * (float)(cores * cores)) >= 2;
  order = order * 10 + interrupt;
}

void __attribute__((interrupt)) on_dma(void) { serve(E_DMA0_INT); }

static void descriptors(void) {
  static e_dma_desc_t first, second;
  /* The next core gets the outbox's first 4 x 3 bytes transposed, and then its last 8 reversed. */
  unsigned bytes = E_DMA_ENABLE | E_DMA_MASTER | E_DMA_BYTE;
  e_dma_set_desc(E_DMA_0, bytes | E_DMA_IRQEN, NULL, -1, 1, 8, 1, 0, 0, outbox + 95,
                 next_cores(inbox + 12), &second);
  e_dma_set_desc(E_DMA_0, bytes | E_DMA_CHAIN, &second, 1, 4, 3, 4, 1, -7, outbox,
                 next_cores(inbox), &first);
  e_irq_attach(E_DMA0_INT, on_dma);
  e_irq_mask(E_DMA0_INT, E_FALSE);
  CHECK(e_dma_start(&first, E_DMA_0) == E_OK && e_dma_busy(E_DMA_0) && !e_dma_busy(E_DMA_1));
  e_dma_wait(E_DMA_0);
  CHECK(!e_dma_busy(E_DMA_0) && e_dma_start(&first, (e_dma_id_t)2) == E_ERR);
  meet();
  CHECK(served[E_DMA0_INT] == 1);
  for (unsigned i = 0; i < 20; i++)
    CHECK(inbox[i] == byte_of(before, i < 12 ? i % 4 * 3 + i / 4 : 95 - (i - 12)));

  /* A read from the far corner is whole once the channel is seen idle, even without messages. */
  unsigned char *far = (unsigned char *)e_get_global_address(0, 0, outbox);
  for (unsigned length = 1; length <= 8 && me == cores - 1; length++) {
    e_dma_set_desc(E_DMA_1, bytes, NULL, 1, 1, length, 1, 0, 0, far, fetched, &first);
    e_dma_start(&first, E_DMA_1);
    if (length % 2) e_dma_wait(E_DMA_1);
    else while (e_dma_busy(E_DMA_1)) {}
    CHECK(fetched[length - 1] == byte_of(0, length - 1));
  }
}

static void timers_and_registers(void) {
  for (int number = 0; number < 2; number++) {
    e_ctimer_id_t timer = (e_ctimer_id_t)number;
    e_ctimer_stop(timer);
    CHECK(e_ctimer_set(timer, E_CTIMER_MAX) == 0xFFFFFFFF && e_ctimer_get(timer) == 0xFFFFFFFF);
    unsigned start = e_ctimer_start(timer, E_CTIMER_CLK);
    e_wait((e_ctimer_id_t)!number, 5000);
    unsigned end = e_ctimer_stop(timer);
    CHECK(start - end >= 5000 && start - end < 5600 && e_ctimer_get(timer) == end);
    CHECK(e_reg_read(number ? E_REG_CTIMER1 : E_REG_CTIMER0) == end);
    CHECK(e_ctimer_start(timer, E_CTIMER_IDLE) == end && e_ctimer_stop(timer) == end);
  }
  CHECK(e_reg_read(E_REG_COREID) == e_get_coreid());
  e_reg_write(E_REG_DMA1COUNT, 0x30004);
  CHECK(*(volatile unsigned *)e_get_global_address(E_SELF, E_SELF, (void *)E_REG_DMA1COUNT) == 0x30004);
}

void __attribute__((interrupt)) on_message(void) { serve(E_MESSAGE_INT); }

void __attribute__((interrupt)) on_user(void) {
  e_irq_set(E_SELF, E_SELF, E_MESSAGE_INT);
  serve(E_USER_INT);
}

void __attribute__((interrupt)) on_tick(void) {
  serve(E_TIMER1_INT);
  e_ctimer_set(E_CTIMER_1, 37 + served[E_TIMER1_INT] % 16 + 200);
  e_ctimer_start(E_CTIMER_1, E_CTIMER_CLK);
}

static __attribute__((noinline)) unsigned churn(void) {
  volatile unsigned seed = me;
  unsigned hash = seed;
  float sum = 0;
  for (int i = 0; i < 300; i++) {
    hash = hash * hash + (hash < 0x80000000u ? 12345 : i);
    sum = sum * 0.75f + (float)(hash >> 20);
    hash += (int)sum;
  }
  return hash;
}

static void interrupts(void) {
  e_irq_attach(E_MESSAGE_INT, on_message);
  e_irq_attach(E_USER_INT, on_user);
  e_irq_mask(E_MESSAGE_INT, E_FALSE);
  e_irq_mask(E_USER_INT, E_TRUE);
  e_irq_set(E_SELF, E_SELF, E_USER_INT);
  CHECK(e_reg_read(E_REG_ILAT) & 1 << E_USER_INT);
  e_irq_clear(GROUP.core_row, GROUP.core_col, E_USER_INT);
  e_irq_mask(E_USER_INT, E_FALSE);
  e_irq_global_mask(E_TRUE);
  order = 0;
  meet();
  e_irq_set(next_row, next_column, E_USER_INT);
  meet();
  e_write(&GROUP, outbox, next_row, next_column, inbox, sizeof inbox);
  CHECK(order == 0);
  /* The higher priority breaks into the lower one's handler. */
  e_irq_global_mask(E_FALSE);
  e_wait(E_CTIMER_0, 100);
  CHECK(order == E_MESSAGE_INT * 10 + E_USER_INT);

  unsigned undisturbed = churn();
  e_irq_attach(E_TIMER1_INT, on_tick);
  e_irq_set(E_SELF, E_SELF, E_TIMER1_INT);
  e_irq_mask(E_TIMER1_INT, E_FALSE);
  CHECK(churn() == undisturbed && served[E_TIMER1_INT] > 20);
  e_irq_mask(E_TIMER1_INT, E_TRUE);
}

static e_mutex_t mutex = MUTEX_NULL;
static unsigned total;

static void mutexes(void) {
  e_mutex_init(0, 0, &mutex, MUTEXATTR_NULL);
  for (int i = 0; i < 4; i++) {
    unsigned value;
    if (i % 2) e_mutex_lock(0, 0, &mutex);
    else while (e_mutex_trylock(0, 0, &mutex) != 0) {}
    CHECK(e_mutex_trylock(0, 0, &mutex) == e_get_coreid());
    e_read(&GROUP, &value, 0, 0, &total, sizeof value);
    value++;
    e_write(&GROUP, &value, 0, 0, &total, sizeof value);
    e_mutex_unlock(0, 0, &mutex);
  }
  meet();
  CHECK(total == (me == 0 ? 4 * cores : 0));
}

/* It is not volatile, so only the call in the loop has it read again. */
int plain_flag;

static void plain_polls(void) {
  if (me == 0) e_wait(E_CTIMER_0, 2000);
  else while (!plain_flag) e_get_coreid();
  *(int *)next_cores(&plain_flag) = 1;
}

/* The first core stands in for the host, which keeps the table at these offsets. */
static void regions_and_traces(void) {
  e_shmtable_t *table = (e_shmtable_t *)0x8F000000;
  e_memseg_t region;
  CHECK(sizeof *table == 8 + 64 * 296 + 48 && offsetof(e_shmseg_t, paddr) == 272);
  CHECK(e_shm_attach(&region, "trace_buffer") == E_ERR && trace_init() == E_ERR);
  meet();
  if (me == 0) {
    e_shmseg_t *entry = &table->regions[1].shm_seg;
    table->magic = 0xABCDEF00, table->paddr_cpu = 0x3F000000, table->regions[1].valid = 1;
    strcpy(entry->name, "trace_buffer");
    entry->size = 16 * cores, entry->offset = 0x200000, entry->paddr = (void *)0x8F200000;
  }
  meet();
  CHECK(e_shm_attach(&region, "trace_buffer") == E_OK && region.size == 16 * cores);
  CHECK(region.phy_base == 0x3F200000 && region.type == E_RDWR);
  if (me == 0) CHECK(e_shm_attach(&region, "trace") == E_ERR && e_shm_release(NULL) == E_ERR);

  /* Each core's ring has room for two events, so the third replaces the first. */
  unsigned events[4];
  CHECK(trace_init() == E_OK && trace_start() == E_OK && trace_start_wait_all() == E_OK);
  for (int i = 0; i < 3; i++) trace_write(T_SEVERITY_DEBUG, T_EVENT_MARKER1, T_BP_2, i);
  CHECK(trace_stop() == E_OK);
  e_wait(E_CTIMER_0, 20000); /* The link to DRAM is slow to take so many words. */
  meet();
  e_read(&region, events, 0, 0, (void *)(16 * ((me + 1) % cores)), sizeof events);
  unsigned next_id = e_coreid_from_coords(next_row, next_column);
  CHECK(events[1] == (0xCA200002 | next_id << 8) && events[3] == events[1] - 1);
  CHECK(events[0] < events[2] && events[0] > 0xFFFF0000);
  CHECK(e_shm_release("trace_buffer") == E_OK);
}

int main(void) {
  cores = GROUP.group_rows * GROUP.group_cols;
  me = GROUP.core_row * GROUP.group_cols + GROUP.core_col;
  before = (me + cores - 1) % cores;
  e_neighbor_id(E_NEXT_CORE, E_GROUP_WRAP, &next_row, &next_column);
  e_barrier_init(flags, targets);
  places();
  copies();
  descriptors();
  timers_and_registers();
  interrupts();
  mutexes();
  plain_polls();
  regions_and_traces();
  return 0;
}
