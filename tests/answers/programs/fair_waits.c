// However calls of test_any and wait_until_any are interleaved, each finds every ready index.
#include <shmem.h>
#include <stdio.h>

#define ROUNDS 100

static int first[4] = {1, 1, 1, 1}, second[4] = {1, 1, 1, 1}, single[1] = {1};
static int many[12][3];

int main(void) {
  shmem_init();
  unsigned in_first = 0, in_second = 0;
  for (int round = 0; round < ROUNDS; round++) {
    in_first |= 1u << shmem_int_test_any(first, 4, NULL, SHMEM_CMP_EQ, 1);
    in_second |= 1u << shmem_int_test_any(second, 4, NULL, SHMEM_CMP_EQ, 1);
  }
  printf("two arrays: %x %x\n", in_first, in_second);

  unsigned seen = 0;
  for (int round = 0; round < ROUNDS; round++) {
    seen |= 1u << shmem_int_wait_until_any(first, 4, NULL, SHMEM_CMP_EQ, 1);
    shmem_int_wait_until_any(single, 1, NULL, SHMEM_CMP_EQ, 1);
  }
  printf("beside a short one: %x\n", seen);

  const int without_last[4] = {0, 0, 0, 1}, without_second[4] = {0, 1, 0, 0};
  in_first = in_second = 0;
  for (int round = 0; round < ROUNDS; round++) {
    in_first |= 1u << shmem_int_test_any(first, 4, without_last, SHMEM_CMP_EQ, 1);
    in_second |= 1u << shmem_int_test_any(first, 4, without_second, SHMEM_CMP_EQ, 1);
  }
  printf("two masks: %x %x\n", in_first, in_second);

  unsigned in_each[12] = {0};
  for (int round = 0; round < ROUNDS; round++)
    for (int array = 0; array < 12; array++)
      in_each[array] |= 1u << shmem_int_test_any(many[array], 3, NULL, SHMEM_CMP_EQ, 0);
  seen = ~0u;
  for (int array = 0; array < 12; array++) seen &= in_each[array];
  printf("twelve arrays: %x\n", seen);

  seen = 0;
  for (int call = 0; call < 4; call++)
    seen |= 1u << shmem_int_test_any(second, 4, NULL, SHMEM_CMP_EQ, 1);
  printf("in turn: %x\n", seen);
  shmem_finalize();
}
