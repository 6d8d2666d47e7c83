//! What every other layer uses. The numbers agree with `mpi_constants.h`.

pub mod argument;
pub mod error;
pub mod memory;
pub mod state;

use core::ffi::c_int;

use eshmem::__private::LocalAddress;

/// An address in the program's memory: C's `void *`.
pub type Address = LocalAddress;

pub const SUCCESS: c_int = 0;
pub const UNDEFINED: c_int = -32766;
pub const ANY_SOURCE: c_int = -1;
pub const ANY_TAG: c_int = -1;
pub const PROC_NULL: c_int = -2;
/// `MPI_BOTTOM`, and C's `NULL`.
pub const BOTTOM: Address = Address::NULL;
pub const IN_PLACE: Address = Address::new(usize::MAX);

// SAFETY: `constant.c` defines it so, and it only looks at its argument.
unsafe extern "C" {
    /// Whether the compiler knows `word`, once it has inlined this into the program.
    #[link_name = "__eshmem_mpi_is_constant"]
    pub safe fn is_constant(word: usize) -> bool;
}
