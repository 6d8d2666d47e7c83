//! e-lib, the eSDK's library for the cores, over `eshmem::chip`. `include/e_lib.h` declares it.
//!
//! Each function's safety contract is that of the eSDK's reference.

/// Defines functions of e-lib. Programs were written for a library that the compiler could not see
/// into, and poll plain variables between its calls. So no access moves into or past one.
macro_rules! elib_functions {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {
        c_functions! {$(
            fn $name($($parameters)*) $(-> $result)? {
                let _opaque = crate::elib::common::Opaque::new();
                $body
            }
        )*}
    };
}

eshmem::__private::module_role!(Elib);

mod common;
mod dma;
mod group;
mod interrupt;
mod memory;
mod mutex;
mod register;
mod timer;
mod trace;
