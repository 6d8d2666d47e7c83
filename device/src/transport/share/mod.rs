//! The back end for `--symmetric-dram`, where symmetric data may also lie in each PE's share of DRAM.
//!
//! An operation that lies all in SRAM goes to the [`Mesh`].

pub mod atomic;
pub mod map;
mod order;
pub mod transfer;

use bytemuck::Pod;

use self::order::{for_read, for_write, goes_to_sram};
use super::Transport;
use super::cell::SymmetricCell;
use super::mesh::Mesh;
use super::mesh::dram::{
    before_write, confirm_library_writes, confirm_writes, expect_plain_stores,
};
use super::number::Number;
use super::pe::Pe;
use crate::chip::access::{self, ordering_point, store_last};
use crate::chip::address::{LocalAddress, RemoteAddress, address_of};
use crate::chip::rows::Rows;
use crate::chip::strided::Blocks;

pub struct Shares;

/// `pe`'s copy of symmetric data in DRAM, for stores that the runtime will never hear of.
pub fn pin(address: LocalAddress, pe: Pe) -> Option<RemoteAddress> {
    map::is_symmetric(address).then(|| {
        expect_plain_stores();
        RemoteAddress::new(for_read(address, pe).get())
    })
}

/// Whether the mesh can take a transfer between these ends as it is.
#[inline(always)]
fn is_on_chip(symmetric: LocalAddress, own: LocalAddress) -> bool {
    own.is_in_sram() && goes_to_sram(symmetric)
}

#[inline(never)]
#[role(Dram)]
fn put_in_dram<T: Pod>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
    let place = for_write(address_of(cell), pe);
    before_write(size_of::<T>());
    // SAFETY: that is `pe`'s copy of the cell.
    unsafe { store_last(place, value) }
}

// SAFETY: the PEs are the mesh's, and so are the fence and the quiet, which wait for every channel.
unsafe impl Transport for Shares {
    #[inline(always)]
    fn my_pe() -> Pe {
        Mesh::my_pe()
    }

    #[inline(always)]
    fn pe_count() -> usize {
        Mesh::pe_count()
    }

    #[inline(always)]
    fn load<T: Pod>(cell: &SymmetricCell<T>) -> T {
        if !address_of(cell).is_in_sram() {
            confirm_library_writes();
        }
        cell.load()
    }

    #[inline(always)]
    fn store<T: Pod>(cell: &SymmetricCell<T>, value: T) {
        if !address_of(cell).is_in_sram() {
            before_write(size_of::<T>());
        }
        cell.store(value);
    }

    #[inline(always)]
    fn put_value<T: Pod>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
        match goes_to_sram(address_of(cell)) {
            true => Mesh::put_value(cell, value, pe),
            false => put_in_dram(cell, value, pe),
        }
    }

    #[inline(always)]
    fn get_value<T: Pod>(cell: &SymmetricCell<T>, pe: Pe) -> T {
        if goes_to_sram(address_of(cell)) {
            return Mesh::get_value(cell, pe);
        }
        // SAFETY: that is `pe`'s copy of the cell.
        let value = unsafe { access::load(for_read(address_of(cell), pe)) };
        ordering_point();
        value
    }

    #[inline(always)]
    unsafe fn put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
        // SAFETY: the bytes at `to` are symmetric, and those at `from` may be read.
        unsafe {
            match is_on_chip(to, from) {
                true => Mesh::put(to, from, length, pe),
                false => transfer::put::<true>(to, from, length, pe),
            }
        }
    }

    #[inline(always)]
    unsafe fn get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    ) {
        // SAFETY: the bytes at `from` are symmetric, and those at `to` may be written.
        unsafe {
            match is_on_chip(from, to) {
                true => Mesh::get::<false>(to, from, length, pe),
                false => transfer::get::<true>(to, from, length, pe),
            }
        }
    }

    #[inline(always)]
    #[role(NonBlocking)]
    unsafe fn start_put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
        // SAFETY: the conditions of `put` hold until the next fence or quiet.
        unsafe {
            match is_on_chip(to, from) {
                true => Mesh::start_put(to, from, length, pe),
                false => transfer::put::<false>(to, from, length, pe),
            }
        }
    }

    #[inline(always)]
    #[role(NonBlocking)]
    unsafe fn start_get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    ) {
        // SAFETY: the conditions of `get` hold until the next fence or quiet.
        unsafe {
            match is_on_chip(from, to) {
                true => Mesh::start_get::<false>(to, from, length, pe),
                false => transfer::get::<false>(to, from, length, pe),
            }
        }
    }

    #[inline(always)]
    unsafe fn put_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe) {
        // SAFETY: the blocks at `to` are symmetric, and those at `from` may be read.
        unsafe {
            match is_on_chip(to, from) {
                true => Mesh::put_blocks::<T>(to, from, blocks, pe),
                false => {
                    transfer::put_rows::<true>(&mut Rows::of_blocks::<T>(to, from, blocks), pe)
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn get_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe) {
        // SAFETY: the blocks at `from` are symmetric, and those at `to` may be written.
        unsafe {
            match is_on_chip(from, to) {
                true => Mesh::get_blocks::<T>(to, from, blocks, pe),
                false => {
                    transfer::get_rows::<true>(&mut Rows::of_blocks::<T>(to, from, blocks), pe)
                }
            }
        }
    }

    #[inline(always)]
    fn atomic_fetch<T: Number>(cell: &SymmetricCell<T>, pe: Pe) -> T {
        match goes_to_sram(address_of(cell)) {
            true => Mesh::atomic_fetch(cell, pe),
            false => Self::get_value(cell, pe),
        }
    }

    #[inline(always)]
    fn atomic_set<T: Number>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
        if goes_to_sram(address_of(cell)) {
            return Mesh::atomic_set(cell, value, pe);
        }
        // SAFETY: the cell is a symmetric `T` in DRAM.
        unsafe { atomic::update(address_of(cell), pe, |_| Some(value)) };
    }

    #[inline(always)]
    fn atomic_update<T: Number>(
        cell: &SymmetricCell<T>,
        pe: Pe,
        waits: bool,
        update: impl Fn(T) -> T,
    ) -> (T, T) {
        if goes_to_sram(address_of(cell)) {
            return Mesh::atomic_update(cell, pe, waits, update);
        }
        // SAFETY: the cell is a symmetric `T` in DRAM.
        let old = unsafe { atomic::update(address_of(cell), pe, |old| Some(update(old))) };
        (old, update(old))
    }

    #[inline(always)]
    fn compare_swap<T: Number, const WAITS: bool>(
        cell: &SymmetricCell<T>,
        expected: T,
        value: T,
        pe: Pe,
    ) -> T {
        if goes_to_sram(address_of(cell)) {
            return Mesh::compare_swap::<T, WAITS>(cell, expected, value, pe);
        }
        // One read decides a failure, so PEs that spin on a value leave the guard to its writer.
        let old = Self::get_value(cell, pe);
        if !old.has_bits_of(expected) {
            return old;
        }
        let swap = |old: T| old.has_bits_of(expected).then_some(value);
        // SAFETY: the cell is a symmetric `T` in DRAM.
        unsafe { atomic::update(address_of(cell), pe, swap) }
    }

    #[inline(always)]
    fn wait_until<T: Pod>(cell: &SymmetricCell<T>, condition: impl FnMut(T) -> bool) -> T {
        if address_of(cell).is_in_sram() {
            return Mesh::wait_until(cell, condition);
        }
        // SAFETY: the cell is a symmetric `T` in DRAM.
        unsafe { atomic::wait_until(address_of(cell), Self::my_pe(), condition) }
    }

    #[inline(always)]
    fn fence() {
        Mesh::fence();
        confirm_writes();
    }

    #[inline(always)]
    fn quiet() {
        Mesh::quiet();
    }

    #[inline(always)]
    fn pe_quiet(pe: Pe) {
        Mesh::pe_quiet(pe);
        confirm_writes();
    }

    fn exit(status: i32) -> ! {
        Mesh::exit(status)
    }

    #[inline(always)]
    fn global_exit(status: i32) -> ! {
        Mesh::global_exit(status)
    }
}
