//! Breaks its promise to the compiler.

#![no_std]
#![no_main]

#[eshmem::main]
fn main() {
    eshmem::println!("before");
    // SAFETY: none. This is the mistake under test.
    unsafe { core::hint::unreachable_unchecked() } // promised
}
