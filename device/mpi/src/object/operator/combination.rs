//! What a reduction tells the function that combines its data.

use core::ffi::c_int;

use eshmem::message::raw::Buffer;

use crate::base::Address;
use crate::object::datatype::Datatype;

pub const MAX: usize = 1;
pub const MIN: usize = 2;
pub const SUM: usize = 3;
pub const PRODUCT: usize = 4;
pub const LOGICAL_AND: usize = 5;
pub const AND: usize = 6;
pub const LOGICAL_OR: usize = 7;
pub const OR: usize = 8;
pub const LOGICAL_XOR: usize = 9;
pub const XOR: usize = 10;
pub const MIN_LOCATION: usize = 11;
pub const MAX_LOCATION: usize = 12;
/// `MPI_REPLACE` and `MPI_NO_OP` follow.
pub const LAST_PREDEFINED: usize = MAX_LOCATION + 2;

/// Makes `right` the combination of the data at `left` and itself. The caller has to settle it.
///
/// # Safety
/// `how` is the address of a [`Combination`] of the operator and the datatype that the function
/// was chosen for. `left` and `right` each hold its count of items, and `right` may be written.
pub type Combine = unsafe fn(how: usize, left: Address, right: &Buffer);

/// What a [`Combine`] function needs to know.
#[derive(Clone, Copy)]
pub struct Combination {
    /// A predefined operator, or the address of the program's function.
    pub(super) operator: usize,
    pub(super) count: c_int,
    pub(super) datatype: Datatype,
    /// From an item's origin to a buffer's address.
    pub(super) offset: usize,
}
