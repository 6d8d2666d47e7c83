/* Fails an assertion with a long text, if it has an argument. */
#include <assert.h>
#include <shmem.h>

int main(int argc, char **argv) {
  shmem_init();
  assert(argc == 1 && "this text is only of use to a program that has failed");
  void *block = shmem_malloc(1024);
  return block == NULL;
}
