#include <shmem.h>
#include <stdlib.h>

#include "cases.h"

#define WORLD SHMEM_TEAM_WORLD

int mine[2], six[6], eight[8], data, flag, count;

int main(int argc, char **argv) {
  choose(argc, argv);
  shmem_init();
  me = shmem_my_pe();
  int *block = shmem_calloc(8, 4), *next = shmem_calloc(32, 4);

// case fcollect: 104; beyond the end of `six`; overruns it by 8 bytes
  CASE(fcollect) shmem_int_fcollect(WORLD, mended ? eight : six, mine, 2); // here
// case collect: 104; beyond the end of `six`
  CASE(collect) shmem_int_collect(WORLD, mended ? eight : six, mine, 2); // here
// case alltoall: 104; beyond the end of `six`; reads it
  CASE(alltoall) shmem_int_alltoall(WORLD, block, mended ? eight : six, 2); // here
// case strided: 104; a block of 32 bytes; overruns it by 28 bytes
  CASE(strided) if (me == 0) shmem_int_iput(mended ? next : block, eight, 2, 1, 8, 1); // here
// case one_byte: 104; a block of 5 bytes; overruns it by 1 byte.
  CASE(one_byte) {
    char *five = shmem_malloc(5);
    if (me == 0) shmem_putmem(five, eight, 6 - mended, 1); // here
  }
// case local_end: 104; beyond the end of `three` on PE 0, a variable of 12 bytes
  CASE(local_end) {
    int three[3];
    if (me == 0) shmem_int_get(three, eight, 4 - mended, 1); // here
  }
// case freed: 104; in a block that has been freed
  CASE(freed) {
    if (!mended) shmem_free(block); // here
    if (me == 0) shmem_int_p(block, 1, 1); // here
  }
// case freed_locally: 104; in a block that has been freed
  CASE(freed_locally) {
    volatile int *own = malloc(16);
    own[0] = 1;
    if (!mended) free((void *)own); // here
    sink = own[0]; // here
  }
// case moved: 104; in a block that has been freed
  CASE(moved) {
    int *longer = shmem_realloc(block, 400); // here
    if (me == 0) shmem_int_put(mended ? longer : block, eight, 8, 1); // here
  }
// case unwritten_operand: 104; never written
  CASE(unwritten_operand) {
    int *operands = shmem_malloc(8);
    operands[0] = 1;
    shmem_int_sum_reduce(WORLD, block, operands, 2 - mended); // here
  }
// case unwritten_put: 104; never written
  CASE(unwritten_put) {
    int *source = mended ? calloc(8, 4) : malloc(32);
    if (me == 0) shmem_int_put(block, source, 8, 1); // here
  }
// case unwritten_lock: 104; never written; A lock must be set to 0
  CASE(unwritten_lock) {
    long *lock = shmem_malloc(sizeof *lock);
    if (mended) *lock = 0;
    shmem_barrier_all();
    shmem_set_lock(lock); // here
    shmem_clear_lock(lock);
  }
// case private_dram: 104; a block from malloc in private DRAM, which is not symmetric
  CASE(private_dram) {
    int *large = mended ? block : malloc(100000);
    if (me == 0) shmem_int_p(large, 1, 1); // here
  }
// case pointer: 104; such as shmem_ptr gives, which is not symmetric
  CASE(pointer) if (me == 0) shmem_int_put(mended ? block : shmem_ptr(block, 1), eight, 8, 1); // here
// case put_and_atomic: 104; data race on `count`; only against other atomics
  CASE(put_and_atomic) {
    if (me == 0) shmem_int_p(&count, 5, 2); // here
    if (mended) shmem_barrier_all();
    if (me == 1) {
      for (int turn = 0; turn < 100; turn++) sink = turn;
      shmem_int_atomic_inc(&count, 2); // here
    }
  }
// case small_get: 104; data race on byte 4 of `mine`; needs a quiet
  CASE(small_get) if (me == 0) {
    shmem_int_get_nbi(mine, eight, 2, 1); // here
    if (mended) shmem_quiet();
    sink = mine[1]; // here
  }
// case small_put: 104; data race on `data`; needs a quiet
  CASE(small_put) if (me == 0) {
    shmem_int_put_nbi(block, &data, 1, 1); // here
    if (mended) shmem_quiet();
    data = 2; // here
  }
// case null: 102; store through NULL
  CASE(null) {
    volatile int *refused = shmem_malloc(mended ? 4 : 1 << 20);
    *refused = 1000; // here
  }
// case put_to_null: 102; store through NULL
  CASE(put_to_null) if (me == 0) shmem_int_p(mended ? block : (int *)sink, 1, 1); // here
// case over_code: 102; a write over code
  CASE(over_code) {
    volatile int *vector = (int *)(sink + 0x24), *code = (int *)((long)main & ~3);
    *vector = ((int)main - 0x24) << 7 | 0xe8;
    if (!mended) *code = 0; // here
  }
// case on_the_stack: 0; note: a collective on; which is not symmetric
  CASE(on_the_stack) {
    int one = 1, sum;
    shmem_int_sum_reduce(WORLD, mended ? &data : &sum, mended ? &count : &one, 1); // here
  }
// case unfenced_flag: 0; note: unfenced puts
  CASE(unfenced_flag) {
    if (me == 0) {
      shmem_int_p(&data, 1, 1); // here
      if (mended) shmem_fence();
      shmem_int_p(&flag, 1, 1);
    } else if (me == 1) {
      while (!*(volatile int *)&flag) {}
      sink = *(volatile int *)&data; // here
    }
  }
// case unfenced_overwrite: 0; note: unfenced puts to `data` on PE 1
  CASE(unfenced_overwrite) if (me == 0) {
    shmem_int_p(&data, 1, 1); // here
    if (mended) shmem_fence();
    shmem_int_p(&data, 2, 1); // here
  }
// case fence_for_quiet: 0; note: use of `mine`; only a quiet does
  CASE(fence_for_quiet) if (me == 0) {
    shmem_int_get_nbi(mine, eight, 1, 1); // here
    mended ? shmem_quiet() : shmem_fence();
    sink = mine[0]; // here
  }
// case stale_dram: 0; note: read of; just after writing it
  CASE(stale_dram) {
    volatile int *large = mended ? block : malloc(100000);
    large[3] = 1; // here
    sink = large[3]; // here
  }
  shmem_finalize();
}
