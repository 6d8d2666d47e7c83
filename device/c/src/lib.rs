//! What C programs call in the eshmem runtime: the entries behind `shmem.h`, and the parts of the
//! C library that share the runtime's state.
//!
//! `include/eshmem/routines.h` says which entry each C name leads to, and `names.c` declares them.
//! All of it is optimised together with the program. So an entry may take its operation as an
//! argument, which is a constant by then.
//!
//! Every entry's safety contract is that of its routine in the OpenSHMEM or C standard.

#![no_std]
#![feature(c_variadic, linkage, optimize_attribute)]
#![allow(clippy::missing_safety_doc)]

extern crate alloc;

/// Defines entries, each exported as `__eshmem_NAME`, or as `__eshmem_NAME_TYPE` after a type.
macro_rules! entries {
    (fn $($functions:tt)*) => { entries!(@ [] fn $($functions)*); };
    ($kind:ident: $($functions:tt)*) => { entries!(@ [$kind] $($functions)*); };
    (@ $suffix:tt) => {};
    (@ [$($kind:ident)?] fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block
        $($rest:tt)*) => {
        const _: () = {
            #[unsafe(export_name = concat!("__eshmem_", stringify!($name) $(, "_", stringify!($kind))?))]
            unsafe extern "C" fn entry($($parameters)*) $(-> $result)? $body
        };
        entries!(@ [$($kind)?] $($rest)*);
    };
}

/// Defines functions of the C library. A program's own function of the same name replaces one.
macro_rules! c_functions {
    ($($(#[$attribute:meta])* fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        #[linkage = "weak"]
        pub unsafe extern "C" fn $name($($parameters)*) $(-> $result)? $body
    )*};
}

mod atomic;
mod collective;
mod cxx;
mod elib;
mod environment;
mod errno;
mod heap;
mod malloc;
mod process;
mod queue;
mod reduce;
mod setup;
#[cfg(symmetric_dram)]
mod share;
mod signal;
mod team;
mod text;
mod time;
mod transfer;
mod wait;

use core::ffi::c_int;

use eshmem::__private::SHMEM;
use eshmem::{Pe, Pod, Sym};

/// A C pointer, which may lead to memory that other PEs are using.
type Address = *const u8;

/// The PE with this number. The program stops if there is none.
#[inline(always)]
fn pe(number: c_int) -> Pe {
    SHMEM.pe(number as usize)
}

/// # Safety
/// An `S` lies at `address`.
#[inline(always)]
unsafe fn object<'a, S>(address: Address) -> &'a S {
    // SAFETY: an `S` lies there.
    unsafe { &*address.cast() }
}

/// # Safety
/// `count` elements lie at `address`, which is not null.
#[inline(always)]
unsafe fn cells<'a, T: Pod>(address: Address, count: usize) -> &'a [Sym<T>] {
    // SAFETY: that many elements lie there, and a `Sym` is laid out as its value.
    unsafe { core::slice::from_raw_parts(address.cast(), count) }
}
