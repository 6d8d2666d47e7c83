//! What every back end provides.

use bytemuck::Pod;

use super::cell::SymmetricCell;
use super::number::Number;
use super::pe::Pe;
use crate::chip::address::LocalAddress;
use crate::chip::strided::Blocks;

/// An atomic update by name, for a back end whose library may have it.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub enum Update<T> {
    Add(T),
    Subtract(T),
    And(T),
    Or(T),
    Xor(T),
    Replace(T),
    Other,
}

/// Put, get, atomic update, quiet and wait.
///
/// Another PE's memory is named by a *symmetric* address: the local address of this PE's copy of
/// something that every PE has. Where a length is 0, the addresses may be anything.
///
/// What one PE does to one other takes effect in program order, apart from the transfers that
/// [`start_put`](Self::start_put) and [`start_get`](Self::start_get) begin.
///
/// # Safety
/// Every [`Pe`] that it gives exists, and no transfer touches its ends after it is complete.
pub unsafe trait Transport {
    /// The PE that is running this code.
    fn my_pe() -> Pe;

    /// How many PEs run the program. It is at least 1.
    fn pe_count() -> usize;

    /// Reads this PE's copy of `cell`.
    #[inline(always)]
    fn load<T: Pod>(cell: &SymmetricCell<T>) -> T {
        cell.load()
    }

    /// Writes this PE's copy of `cell`.
    #[inline(always)]
    fn store<T: Pod>(cell: &SymmetricCell<T>, value: T) {
        cell.store(value);
    }

    /// Writes `pe`'s copy of `cell`. It has arrived after the next [`quiet`](Self::quiet).
    fn put_value<T: Pod>(cell: &SymmetricCell<T>, value: T, pe: Pe);

    /// Reads `pe`'s copy of `cell`.
    fn get_value<T: Pod>(cell: &SymmetricCell<T>, pe: Pe) -> T;

    /// Copies `length` bytes to `pe`. They have arrived after the next [`quiet`](Self::quiet).
    ///
    /// # Safety
    /// The bytes at `to` are symmetric, and those at `from` may be read.
    unsafe fn put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe);

    /// Copies `length` bytes from `pe`. Only C has a destination that `MAY_BE_DRAM`.
    ///
    /// # Safety
    /// The bytes at `from` are symmetric, and those at `to` may be written.
    unsafe fn get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    );

    /// Starts a [`put`](Self::put), which the next [`fence`](Self::fence) or quiet completes.
    ///
    /// # Safety
    /// The conditions of `put` hold until then.
    unsafe fn start_put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe);

    /// Starts a [`get`](Self::get), which the next [`fence`](Self::fence) or quiet completes.
    ///
    /// # Safety
    /// The conditions of `get` hold until then.
    unsafe fn start_get<const MAY_BE_DRAM: bool>(
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
        pe: Pe,
    );

    /// A [`put`](Self::put) of each block.
    ///
    /// # Safety
    /// The conditions of `put` hold for each, and both addresses are aligned for `T`.
    unsafe fn put_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe);

    /// A [`get`](Self::get) of each block.
    ///
    /// # Safety
    /// The conditions of `get` hold for each, and both addresses are aligned for `T`.
    unsafe fn get_blocks<T: Pod>(to: LocalAddress, from: LocalAddress, blocks: Blocks, pe: Pe);

    /// Atomically reads `pe`'s copy of `cell`.
    #[inline(always)]
    fn atomic_fetch<T: Number>(cell: &SymmetricCell<T>, pe: Pe) -> T {
        Self::get_value(cell, pe)
    }

    /// Atomically writes `pe`'s copy of `cell`, without waiting.
    fn atomic_set<T: Number>(cell: &SymmetricCell<T>, value: T, pe: Pe);

    /// Atomically replaces `pe`'s copy of `cell` by what `update` makes of it, and returns the old
    /// and the new value. If it `waits`, the new one has arrived; otherwise that is left to quiet.
    ///
    /// `update` neither panics nor communicates, and may run more than once.
    fn atomic_update<T: Number>(
        cell: &SymmetricCell<T>,
        pe: Pe,
        waits: bool,
        update: impl Fn(T) -> T,
    ) -> (T, T);

    /// [`atomic_update`](Self::atomic_update), for an `update` that does what `_known` says.
    #[inline(always)]
    fn atomic_update_as<T: Number>(
        _known: Update<T>,
        cell: &SymmetricCell<T>,
        pe: Pe,
        waits: bool,
        update: impl Fn(T) -> T,
    ) -> (T, T) {
        Self::atomic_update(cell, pe, waits, update)
    }

    /// Atomically writes `value` if the old value has the bits of `expected`, and returns the old.
    fn compare_swap<T: Number, const WAITS: bool>(
        cell: &SymmetricCell<T>,
        expected: T,
        value: T,
        pe: Pe,
    ) -> T;

    /// [`compare_swap`](Self::compare_swap), for a caller that has just read `expected` there.
    #[inline(always)]
    fn compare_swap_likely<T: Number, const WAITS: bool>(
        cell: &SymmetricCell<T>,
        expected: T,
        value: T,
        pe: Pe,
    ) -> T {
        Self::compare_swap::<T, WAITS>(cell, expected, value, pe)
    }

    /// Waits until this PE's copy of `cell` meets `condition`, and returns it.
    fn wait_until<T: Pod>(cell: &SymmetricCell<T>, condition: impl FnMut(T) -> bool) -> T;

    /// Makes each PE receive what this one has sent before what it sends next.
    fn fence();

    /// Waits until everything that this PE has sent has arrived.
    fn quiet();

    /// [`quiet`](Self::quiet) for what was sent to `pe`.
    fn pe_quiet(pe: Pe);

    /// Ends this PE, after a quiet. Its memory stays reachable until every PE has ended.
    fn exit(status: i32) -> !;

    /// Ends every PE at once, and makes `status` the program's.
    fn global_exit(status: i32) -> !;
}
