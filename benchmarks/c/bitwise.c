/* The bitwise atomics, aimed at the next PE and then at PE 0. */
#include "bench.h"

static unsigned cell;

/* Each round uses a bit of its own. The cell must end as `last` wherever it is a target. */
#define ATOMIC(name, first, operand, last) \
  cell = first; \
  ROW(#name, 4, shmem_uint_atomic_##name(&cell, operand, pe), , !is_target || cell == (last))

int main(void) {
  START;
  for (int crowded = 0; crowded < 2; crowded++) {
    int pe = crowded ? 0 : next, is_target = !crowded || me == 0;
    int has_odd_senders = !crowded || pes % 2 != 0;
    unsigned bits = (1u << REPEATS) - 1;
    unsigned flipped = has_odd_senders ? bits : 0;
    suffix = crowded ? " on one PE" : "";
    ATOMIC(and, ~0u, ~(1u << round), ~bits);
    ATOMIC(fetch_and, ~0u, ~(1u << round), ~bits);
    ATOMIC(or, 0, 1u << round, bits);
    ATOMIC(fetch_or, 0, 1u << round, bits);
    ATOMIC(xor, 0, 1u << round, flipped);
    ATOMIC(fetch_xor, 0, 1u << round, flipped);
  }
  shmem_finalize();
}
