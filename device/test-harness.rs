//! What stands in for libtest on the cores. The host lists the tests and runs each as its own job.

#![no_std]

/// The host points this at the static that `#[eshmem::test]` has made for one test.
#[used]
#[unsafe(no_mangle)]
static mut __eshmem_chosen_test: Option<&extern "C" fn() -> i32> = None;

#[unsafe(no_mangle)]
extern "C" fn __eshmem_main() -> i32 {
    // SAFETY: only the host writes it, before any core starts.
    let chosen = unsafe { (&raw const __eshmem_chosen_test).read_volatile() };
    chosen.map_or(1, |test| test())
}

/// rustc refers to this, with the functions that have a plain `#[test]`. There can be none.
pub fn test_main_static(_: &[&()]) {}
