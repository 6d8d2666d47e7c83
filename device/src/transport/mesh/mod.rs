//! The back end for the Epiphany's mesh, where a PE reaches another's SRAM by loads and stores.

mod atomic;
pub mod atomic_guard;
pub mod channel;
pub mod confirm;
pub mod dram;
pub mod dram_copy;
pub mod dram_session;
pub mod fixed;
mod get;
pub mod home;
pub mod identity;
mod put;
pub mod quiet;
pub mod route;
pub mod table;

use bytemuck::Pod;
use eshmem_contract::mailbox::Request;

use self::route::Route;
use super::Transport;
use super::cell::SymmetricCell;
use super::number::Number;
use super::pe::Pe;
use crate::chip::access::{self, ordering_point, poll};
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::mailbox::{halt, request_with};
use crate::chip::strided::Blocks;

pub struct Mesh;

// SAFETY: the host starts a PE for each number below the count, and `fence` and `quiet` wait for
// every channel.
unsafe impl Transport for Mesh {
    #[inline(always)]
    fn my_pe() -> Pe {
        identity::my_pe()
    }

    #[inline(always)]
    fn pe_count() -> usize {
        identity::pe_count()
    }

    #[inline(always)]
    fn put_value<T: Pod>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
        // SAFETY: every PE has this cell at this address.
        unsafe { Route::to(pe).store(address_of(cell), value) }
    }

    #[inline(always)]
    fn get_value<T: Pod>(cell: &SymmetricCell<T>, pe: Pe) -> T {
        // SAFETY: every PE has this cell at this address.
        let value = unsafe { access::load(Route::to(pe).for_get() + address_of(cell)) };
        ordering_point();
        value
    }

    #[inline(always)]
    unsafe fn put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
        // SAFETY: the bytes at `to` are symmetric, and those at `from` may be read.
        unsafe { put::put(to, from, length, pe) }
    }

    #[inline(always)]
    unsafe fn get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    ) {
        // SAFETY: the bytes at `from` are symmetric, and those at `to` may be written.
        unsafe { get::get::<MAY_BE_DRAM>(to, from, length, pe) }
    }

    #[inline(always)]
    unsafe fn start_put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
        // SAFETY: the ends stay until the next fence or quiet, both of which call `finish_puts`.
        unsafe { put::start_put(to, from, length, pe) }
    }

    #[inline(always)]
    unsafe fn start_get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    ) {
        // SAFETY: the ends stay until the next fence or quiet, both of which call `finish_get`.
        unsafe { get::start_get::<MAY_BE_DRAM>(to, from, length, pe) }
    }

    #[inline(always)]
    unsafe fn put_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe) {
        // SAFETY: `pe` has the symmetric blocks at its base plus `to`, and `from` may be read.
        unsafe { blocks.copy::<T>(Route::to(pe).for_put() + to, from) }
    }

    #[inline(always)]
    unsafe fn get_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe) {
        // SAFETY: `pe` has the symmetric blocks at its base plus `from`, and `to` may be written.
        unsafe { blocks.copy::<T>(to, Route::to(pe).for_get() + from) }
    }

    #[inline(always)]
    fn atomic_fetch<T: Number>(cell: &SymmetricCell<T>, pe: Pe) -> T {
        atomic::fetch(cell, pe)
    }

    #[inline(always)]
    fn atomic_set<T: Number>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
        atomic::set(cell, value, pe);
    }

    #[inline(always)]
    fn atomic_update<T: Number>(
        cell: &SymmetricCell<T>,
        pe: Pe,
        waits: bool,
        update: impl Fn(T) -> T,
    ) -> (T, T) {
        atomic::update(cell, pe, waits, update)
    }

    #[inline(always)]
    fn compare_swap<T: Number, const WAITS: bool>(
        cell: &SymmetricCell<T>,
        expected: T,
        value: T,
        pe: Pe,
    ) -> T {
        atomic::compare_swap::<T, WAITS>(cell, expected, value, pe)
    }

    #[inline(always)]
    fn compare_swap_likely<T: Number, const WAITS: bool>(
        cell: &SymmetricCell<T>,
        expected: T,
        value: T,
        pe: Pe,
    ) -> T {
        atomic::guarded_compare_swap::<T, WAITS>(cell, expected, value, pe)
    }

    #[inline(always)]
    fn wait_until<T: Pod>(cell: &SymmetricCell<T>, condition: impl FnMut(T) -> bool) -> T {
        // SAFETY: the cell is a live `T`, and lends no reference to it.
        unsafe { poll(address_of(cell), condition) }
    }

    #[inline(always)]
    fn fence() {
        quiet::fence();
    }

    #[inline(always)]
    fn quiet() {
        quiet::quiet();
    }

    #[inline(always)]
    fn pe_quiet(pe: Pe) {
        quiet::pe_quiet(pe);
    }

    fn exit(status: i32) -> ! {
        quiet::quiet();
        request_with(Request::Exit, status as u32);
        halt()
    }

    #[inline(always)]
    fn global_exit(status: i32) -> ! {
        quiet::quiet();
        request_with(Request::GlobalExit, status as u32);
        halt()
    }
}
