//! The seam, in MPI's passive-target calls.
//!
//! MPI orders no two transfers. So every operation outside a session is flushed before it returns,
//! which gives the order that the chip has, and leaves `quiet` only a session's transfers.

use core::ffi::c_int;

use bytemuck::Pod;
use eshmem_cluster::{self as library, Op, Window};

use super::cell::SymmetricCell;
use super::job;
use super::number::Number;
use super::pe::Pe;
use super::seam::{Transport, Update};
use super::window::Place;
use crate::chip::access::{is_scalar, ordering_point, serve};
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::copy::copy;
use crate::chip::per_core::PerCore;
use crate::chip::strided::Blocks;

/// The most bytes in one call of the library, which counts in an `int`.
const PART: usize = 1 << 30;

/// Whether each window has transfers under way.
static UNFLUSHED: PerCore<[bool; 2]> = PerCore::new([false; 2]);

/// The cluster's [`Transport`].
pub struct OneSided;

/// Starts a put or a get, and gives the place to flush unless it is complete already.
///
/// # Safety
/// The bytes at `symmetric` are so. Until the flush, those at `own` may be read for a put, or
/// written for a get.
#[inline(always)]
unsafe fn start<const IS_PUT: bool>(
    symmetric: LocalAddress,
    own: LocalAddress,
    length: usize,
    pe: Pe,
) -> Option<Place> {
    if length == 0 {
        return None;
    }
    let place @ Place { window, pe: rank, offset } = Place::of(symmetric, pe);
    if pe == job::my_pe() {
        let (to, from) = if IS_PUT { (symmetric, own) } else { (own, symmetric) };
        // SAFETY: both ends are this PE's, and valid.
        unsafe { copy(to, from, length) };
        return None;
    }
    let mut done = 0;
    while done < length {
        let (at, part, bytes) = (offset + done, (own + done).pointer(), (length - done).min(PART));
        // SAFETY: the part lies within both ends.
        unsafe {
            if IS_PUT {
                library::put(window, rank, at, part, bytes as c_int);
            } else {
                library::get(window, rank, at, part, bytes as c_int);
            }
        }
        done += bytes;
    }
    Some(place)
}

#[inline(always)]
fn flush(started: Option<Place>) {
    if let Some(Place { window, pe, .. }) = started {
        // SAFETY: a place is in an open window, and was found on the PE's thread.
        unsafe { library::flush(window, pe) }
    }
}

fn flush_later(started: Option<Place>) {
    if let Some(place) = started {
        UNFLUSHED.with(|windows| windows[place.window as usize] = true);
    }
}

/// # Safety
/// The conditions of [`start`] hold for each block.
unsafe fn move_blocks<T, const IS_PUT: bool>(
    to: LocalAddress,
    from: LocalAddress,
    Blocks { count, length, to_stride, from_stride }: Blocks,
    pe: Pe,
) {
    let mut started = None;
    for block in 0..count {
        let at = |first: LocalAddress, stride: usize| first + block * stride * size_of::<T>();
        let (to, from) = (at(to, to_stride), at(from, from_stride));
        let (symmetric, own) = if IS_PUT { (to, from) } else { (from, to) };
        // SAFETY: these are the ends of one block, and the flush comes before the return.
        started = unsafe { start::<IS_PUT>(symmetric, own, length * size_of::<T>(), pe) };
        // Of blocks that overlap, the later must win.
        if to_stride < length {
            flush(started);
        }
    }
    flush(started);
}

/// Applies the library's `op` to a scalar's bits, and returns the old value.
#[inline(always)]
fn fetch_and_op<T: Pod>(cell: &SymmetricCell<T>, op: Op, operand: T, pe: Pe) -> T {
    assert!(is_scalar::<T>());
    let Place { window, pe, offset } = Place::of(address_of(cell), pe);
    let (mut old, bytes) = (T::zeroed(), size_of::<T>() as c_int);
    let (operand, result) = ((&raw const operand).cast(), (&raw mut old).cast());
    // SAFETY: the cell, the operand and the result each hold a scalar `T`.
    unsafe { library::fetch_and_op(window, pe, offset, bytes, op, operand, result) };
    old
}

// SAFETY: the library numbers the PEs, and a flush completes a transfer at both ends.
unsafe impl Transport for OneSided {
    #[inline(always)]
    fn my_pe() -> Pe {
        job::my_pe()
    }

    #[inline(always)]
    fn pe_count() -> usize {
        job::pe_count()
    }

    #[inline]
    fn put_value<T: Pod>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
        // A number must not be torn, and only MPI's atomics promise that.
        if is_scalar::<T>() {
            fetch_and_op(cell, Op::Replace, value, pe);
        } else {
            // SAFETY: the cell is symmetric, and `value` is as long.
            unsafe { Self::put(address_of(cell), address_of(&value), size_of::<T>(), pe) }
        }
    }

    #[inline]
    fn get_value<T: Pod>(cell: &SymmetricCell<T>, pe: Pe) -> T {
        let mut value = T::zeroed();
        if is_scalar::<T>() {
            return fetch_and_op(cell, Op::Keep, value, pe);
        }
        let to = address_of(&raw mut value);
        // SAFETY: the cell is symmetric, and `value` is as long.
        unsafe { Self::get::<false>(to, address_of(cell), size_of::<T>(), pe) };
        value
    }

    #[inline]
    unsafe fn put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
        // SAFETY: `to` is symmetric, and `from` may be read until this returns.
        flush(unsafe { start::<true>(to, from, length, pe) });
    }

    #[inline]
    unsafe fn get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    ) {
        // SAFETY: `from` is symmetric, and `to` may be written until this returns.
        flush(unsafe { start::<false>(from, to, length, pe) });
    }

    unsafe fn start_put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
        // SAFETY: `to` is symmetric, and `from` may be read until the next quiet.
        flush_later(unsafe { start::<true>(to, from, length, pe) });
    }

    unsafe fn start_get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    ) {
        // SAFETY: `from` is symmetric, and `to` may be written until the next quiet.
        flush_later(unsafe { start::<false>(from, to, length, pe) });
    }

    unsafe fn put_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe) {
        // SAFETY: each block is symmetric at `to`, and may be read at `from`.
        unsafe { move_blocks::<T, true>(to, from, blocks, pe) }
    }

    unsafe fn get_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe) {
        // SAFETY: each block is symmetric at `from`, and may be written at `to`.
        unsafe { move_blocks::<T, false>(to, from, blocks, pe) }
    }

    #[inline]
    fn atomic_set<T: Number>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
        fetch_and_op(cell, Op::Replace, value, pe);
    }

    fn atomic_update<T: Number>(
        cell: &SymmetricCell<T>,
        pe: Pe,
        _: bool,
        update: impl Fn(T) -> T,
    ) -> (T, T) {
        let mut old = Self::get_value(cell, pe);
        loop {
            let new = update(old);
            let found = Self::compare_swap::<T, true>(cell, old, new, pe);
            if found.has_bits_of(old) {
                return (old, new);
            }
            old = found;
        }
    }

    #[inline(always)]
    fn atomic_update_as<T: Number>(
        known: Update<T>,
        cell: &SymmetricCell<T>,
        pe: Pe,
        waits: bool,
        update: impl Fn(T) -> T,
    ) -> (T, T) {
        // Every atomic is on unsigned integers, since MPI's are atomic only within one type. Some
        // libraries' sums of narrow ones saturate.
        let sums_wrap = T::IS_INTEGER && size_of::<T>() >= 4;
        let (op, operand) = match known {
            Update::Add(operand) if sums_wrap => (Op::Sum, operand),
            Update::Subtract(operand) if sums_wrap => (Op::Sum, T::zeroed().minus(operand)),
            Update::And(operand) => (Op::And, operand),
            Update::Or(operand) => (Op::Or, operand),
            Update::Xor(operand) => (Op::Xor, operand),
            Update::Replace(operand) => (Op::Replace, operand),
            _ => return Self::atomic_update(cell, pe, waits, update),
        };
        let old = fetch_and_op(cell, op, operand, pe);
        (old, update(old))
    }

    #[inline]
    fn compare_swap<T: Number, const WAITS: bool>(
        cell: &SymmetricCell<T>,
        expected: T,
        value: T,
        pe: Pe,
    ) -> T {
        let Place { window, pe, offset } = Place::of(address_of(cell), pe);
        let (mut old, bytes) = (T::zeroed(), size_of::<T>() as c_int);
        let (expected, new) = ((&raw const expected).cast(), (&raw const value).cast());
        // SAFETY: the cell and all three values each hold a `T`, which is a scalar.
        unsafe {
            library::compare_swap(window, pe, offset, bytes, expected, new, (&raw mut old).cast())
        };
        old
    }

    fn wait_until<T: Pod>(cell: &SymmetricCell<T>, mut condition: impl FnMut(T) -> bool) -> T {
        loop {
            let value = cell.load();
            if condition(value) {
                ordering_point();
                return value;
            }
            serve();
        }
    }

    #[inline]
    fn fence() {
        Self::quiet();
    }

    #[inline]
    fn quiet() {
        #[cold]
        fn flush_all() {
            for (window, is_unflushed) in
                [Window::Statics, Window::Heap].into_iter().zip(UNFLUSHED.take())
            {
                if is_unflushed {
                    // SAFETY: `UNFLUSHED` has checked the thread, and a window in use is open.
                    unsafe { library::flush_all(window) }
                }
            }
        }

        if UNFLUSHED.get() != [false; 2] {
            flush_all();
        }
        ordering_point();
    }

    #[inline]
    fn pe_quiet(_: Pe) {
        Self::quiet();
    }

    fn exit(status: i32) -> ! {
        Self::quiet();
        job::exit(status)
    }

    fn global_exit(status: i32) -> ! {
        job::abort(status)
    }
}
