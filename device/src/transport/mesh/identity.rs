//! Which PE this is, and how many there are.

use super::fixed::fixed;
use crate::chip::mailbox::LAUNCH;
use crate::transport::pe::Pe;

module_role!(Accessor);

/// How many PEs run the program.
#[inline(always)]
pub fn pe_count() -> usize {
    let count = fixed().pe_count;
    // SAFETY: the host starts at least one PE. Saying so spares `% n_pes` its panic.
    unsafe { core::hint::assert_unchecked(count != 0) };
    count
}

/// How many columns the mesh has.
#[inline(always)]
pub fn columns() -> usize {
    let columns = LAUNCH.columns as usize;
    // SAFETY: a mesh has at least one column.
    unsafe { core::hint::assert_unchecked(columns != 0) };
    columns
}

#[inline(always)]
pub fn my_pe() -> Pe {
    let number = fixed().pe;
    // SAFETY: this PE exists. Saying so spares C's routines their check of it.
    unsafe { core::hint::assert_unchecked(number < pe_count()) };
    // SAFETY: the number is below the count.
    unsafe { Pe::new_unchecked(number) }
}
