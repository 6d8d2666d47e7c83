/* rustc would answer this too soon: before the library has met the program. */
__attribute__((always_inline)) _Bool __eshmem_mpi_is_constant(unsigned word) {
  return __builtin_constant_p(word);
}
