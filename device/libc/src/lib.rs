//! The parts of the C library that need nothing of the runtime. `eshmem-c` has the rest, and Rust's
//! `compiler_builtins` has `memcpy` and its kin, `strlen` and most of `math.h`.
//!
//! This crate is linked as machine code, because the optimiser invents calls of `puts`, `strchr`
//! and others after it has dropped the functions that nothing called.
//!
//! Every function's safety contract and meaning are those of the C standard or POSIX. A PE has one
//! thread, so only the function that is running uses a `static mut`.

#![no_std]
// Or the optimiser would make `strcpy` of a call that `strcpy` itself makes.
#![no_builtins]
#![feature(c_variadic, linkage)]
#![allow(missing_docs, non_upper_case_globals, clippy::missing_safety_doc)]

/// Defines functions of the C library. A program's own function of the same name replaces one.
macro_rules! c_functions {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[linkage = "weak"]
        pub unsafe extern "C" fn $name($($parameters)*) $(-> $result)? $body
    )*};
}

/// [`c_functions`] that are sound with any arguments.
macro_rules! safe_c_functions {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[linkage = "weak"]
        pub extern "C" fn $name($($parameters)*) $(-> $result)? $body
    )*};
}

/// Defines variables of the C library.
macro_rules! c_variables {
    ($($name:ident: $type:ty = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        #[linkage = "weak"]
        pub static mut $name: $type = $value;
    )*};
}

mod calendar;
mod complex;
mod descriptors;
mod errors;
mod getopt;
mod math;
mod numbers;
mod path;
mod random;
mod sort;
mod stdio;
mod string;

/// A C string.
type Text = *const u8;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing here can panic, so a program that links this has found a fault in it.
    unsafe extern "C" {
        safe fn __eshmem_the_c_library_must_not_panic() -> !;
    }
    __eshmem_the_c_library_must_not_panic()
}
