//! From the start of compiled code to `main`, and from `main` to the end.

use core::any::type_name;
use core::fmt::Debug;

use super::shmem::SHMEM;
use crate::algorithm::heap::OutOfMemory;
use crate::transport::{Backend, Transport};

// SAFETY: the entry macro, or else the C library, defines it with this signature.
unsafe extern "C" {
    safe fn __eshmem_main() -> i32;
}

#[role(Start)]
pub extern "C" fn run() -> ! {
    // On the chip, the host has done this.
    #[cfg(feature = "cluster")]
    crate::algorithm::heap::start();
    Backend::exit(__eshmem_main())
}

/// What the entry function may return.
#[diagnostic::on_unimplemented(
    message = "the entry function cannot return `{Self}`",
    note = "return `()`, an `i32` exit status, or a `Result` of either"
)]
pub trait ExitStatus {
    /// The PE's exit status.
    fn status(self) -> i32;
}

impl ExitStatus for () {
    fn status(self) -> i32 {
        0
    }
}

impl ExitStatus for i32 {
    fn status(self) -> i32 {
        self
    }
}

impl<T: ExitStatus, E: Debug> ExitStatus for Result<T, E> {
    fn status(self) -> i32 {
        self.map(T::status).unwrap_or_else(|error| {
            // Every PE gets that error, so one speaks for all. `E` need not be `'static`, which
            // rules out `TypeId`.
            if type_name::<E>() != type_name::<OutOfMemory>() {
                crate::eprintln!("Error: {error:?}");
            } else if SHMEM.my_pe().number() == 0 {
                crate::eprintln!("Error: OutOfMemory");
            }
            1
        })
    }
}
