//! Atomic updates, each under the [`Guard`] of the PE that owns the value.

use super::atomic_guard::Guard;
use super::route::Route;
use crate::chip::address::{Base, address_of};
use crate::transport::cell::SymmetricCell;
use crate::transport::number::Number;
use crate::transport::pe::Pe;

module_role!(Synchronising);

#[inline(always)]
pub fn fetch<T: Number>(cell: &SymmetricCell<T>, pe: Pe) -> T {
    // SAFETY: every PE has this cell at this address.
    unsafe { Route::to(pe).load(address_of(cell)) }
}

#[inline(always)]
pub fn set<T: Number>(cell: &SymmetricCell<T>, value: T, pe: Pe) {
    let guard = Guard::take(pe, false);
    guard.write(cell, value);
    guard.release();
}

#[inline(always)]
pub fn update<T: Number>(
    cell: &SymmetricCell<T>,
    pe: Pe,
    waits: bool,
    update: impl Fn(T) -> T,
) -> (T, T) {
    let guard = Guard::take(pe, waits);
    let old = guard.read(cell);
    let new = update(old);
    guard.write(cell, new);
    guard.release();
    (old, new)
}

#[inline(always)]
pub fn compare_swap<T: Number, const WAITS: bool>(
    cell: &SymmetricCell<T>,
    expected: T,
    value: T,
    pe: Pe,
) -> T {
    // A failure changes nothing, so one read decides it, and leaves the guard to others.
    let old = fetch(cell, pe);
    if !old.has_bits_of(expected) {
        return old;
    }
    if !WAITS {
        return guarded_compare_swap::<T, WAITS>(cell, expected, value, pe);
    }
    // The fetch has made the route ready.
    compare_swap_at::<T, WAITS>(cell, expected, value, Route::to(pe).fixed_base())
}

#[inline]
pub fn guarded_compare_swap<T: Number, const WAITS: bool>(
    cell: &SymmetricCell<T>,
    expected: T,
    value: T,
    pe: Pe,
) -> T {
    let route = Route::to(pe);
    route.prepare_for_guard(!WAITS);
    compare_swap_at::<T, WAITS>(cell, expected, value, route.fixed_base())
}

#[inline(never)]
fn compare_swap_at<T: Number, const WAITS: bool>(
    cell: &SymmetricCell<T>,
    expected: T,
    value: T,
    base: Base,
) -> T {
    let guard = Guard::take_at(base, WAITS);
    let old = guard.read(cell);
    if old.has_bits_of(expected) {
        guard.write(cell, value);
        guard.release();
    } else {
        core::hint::cold_path();
        guard.release_unchanged();
    }
    old
}
