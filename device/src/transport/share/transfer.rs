//! Puts, gets and local copies with an end in DRAM.

use super::order::{for_read, for_write, goes_to_sram};
use crate::chip::access::ordering_point;
use crate::chip::address::{Address, LocalAddress};
use crate::chip::rows::Rows;
use crate::transport::mesh::dram::{confirm_library_writes, confirm_writes};
use crate::transport::mesh::dram_copy::copy_rows;
use crate::transport::mesh::dram_session::{at_once, start_read, start_write};
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

module_role!(Dram);

/// [`put_rows`] for one row, in a call that takes few bytes to make.
///
/// # Safety
/// As for that.
#[inline(never)]
pub unsafe fn put<const BLOCKS: bool>(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
    // SAFETY: its conditions are this function's.
    unsafe { put_rows::<BLOCKS>(&mut Rows::one(to, from, length), pe) }
}

/// # Safety
/// The rows at the destination are symmetric, and those at the source may be read. Unless it
/// `BLOCKS`, that holds until the next fence or quiet.
#[inline(never)]
pub unsafe fn put_rows<const BLOCKS: bool>(rows: &mut Rows, pe: Pe) {
    if rows.is_empty() {
        return;
    }
    before_reading(rows.from);
    let is_to_sram = goes_to_sram(rows.to);
    rows.to = match is_to_sram {
        true => (Route::to(pe).for_put() + rows.to).as_local(),
        false => for_write(rows.to, pe),
    };
    // SAFETY: the destination is now `pe`'s copy.
    unsafe { copy_or_start::<BLOCKS>(rows, is_to_sram, start_write) }
}

/// [`get_rows`] for one row.
///
/// # Safety
/// As for that.
#[inline(never)]
pub unsafe fn get<const BLOCKS: bool>(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
    // SAFETY: its conditions are this function's.
    unsafe { get_rows::<BLOCKS>(&mut Rows::one(to, from, length), pe) }
}

/// What it writes to DRAM has arrived on return, since the program may read it at once.
///
/// # Safety
/// The rows at the source are symmetric, and those at the destination may be written. Unless it
/// `BLOCKS`, that holds until the next fence or quiet.
#[inline(never)]
pub unsafe fn get_rows<const BLOCKS: bool>(rows: &mut Rows, pe: Pe) {
    if rows.is_empty() {
        return;
    }
    let is_from_sram = goes_to_sram(rows.from);
    rows.from = match is_from_sram {
        true => (Route::to(pe).for_get() + rows.from).as_local(),
        false => for_read(rows.from, pe),
    };
    // SAFETY: the source is now `pe`'s copy.
    unsafe { copy_or_start::<BLOCKS>(rows, is_from_sram, start_read) }
    confirm_library_writes();
    ordering_point();
}

/// No channel copies between DRAM and another core's SRAM.
///
/// # Safety
/// Both ends of every row are valid, and unless it `BLOCKS` stay so until the next fence or quiet.
#[inline(always)]
unsafe fn copy_or_start<const BLOCKS: bool>(
    rows: &Rows,
    is_in_sram: bool,
    start: unsafe fn(&Rows),
) {
    // SAFETY: both ends are valid for as long as the copy takes.
    unsafe {
        match (BLOCKS, is_in_sram) {
            (true, _) => copy_rows(rows),
            (false, true) => at_once(|| copy_rows(rows)),
            (false, false) => start(rows),
        }
    }
}

/// A copy within this PE's own memory, which sees its earlier writes and has arrived on return.
///
/// # Safety
/// Both ends are valid.
#[inline(never)]
pub unsafe fn copy_own<To, From>(to: Address<To>, from: Address<From>, length: usize) {
    let rows = Rows::one(Address::new(to.get()), Address::new(from.get()), length);
    before_reading(rows.from);
    // SAFETY: both ends are valid.
    unsafe { copy_rows(&rows) };
    confirm_library_writes();
}

#[inline(always)]
fn before_reading(source: LocalAddress) {
    if !source.is_in_sram() {
        confirm_writes();
    }
}
