/* The entry of a program with `#![no_main]`. A crate that is built as tests may have no entry
 * function, or else libtest's `main`, so both are weak. */

#include <stdio.h>

void __eshmem_run(void);

__attribute__((weak)) int __eshmem_main(void) {
    fputs("the program has no entry function: mark one #[eshmem::main]\n", stderr);
    return 1;
}

__attribute__((weak)) int main(void) {
    __eshmem_run();
    return 0;
}
