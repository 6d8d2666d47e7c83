//! Which PE this is, and how many there are.

use super::fixed::launch;
use crate::transport::pe::Pe;

module_role!(Accessor);

/// How many PEs run the program.
#[inline(always)]
pub fn pe_count() -> usize {
    let count = launch().pe_count as usize;
    // SAFETY: the host starts at least one PE. Saying so spares `% n_pes` its panic.
    unsafe { core::hint::assert_unchecked(count != 0) };
    count
}

/// How many columns the mesh has.
#[inline(always)]
pub fn columns() -> usize {
    let columns = launch().columns as usize;
    // SAFETY: a mesh has at least one column.
    unsafe { core::hint::assert_unchecked(columns != 0) };
    columns
}

#[inline(always)]
pub fn my_pe() -> Pe {
    let number = launch().pe as usize;
    // SAFETY: this PE exists. Saying so spares C's routines their check of it.
    unsafe { core::hint::assert_unchecked(number < pe_count()) };
    // SAFETY: the number is below the count.
    unsafe { Pe::new_unchecked(number) }
}
