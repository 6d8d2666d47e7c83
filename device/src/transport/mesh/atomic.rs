//! Atomic updates, each under the [`Guard`] of the PE that owns the value.

use super::atomic_guard::Guard;
use super::failed_compare_swap::Attempt;
use super::route::Route;
use crate::chip::access::{self, ordering_point};
use crate::chip::address::address_of;
use crate::transport::cell::SymmetricCell;
use crate::transport::number::Number;
use crate::transport::pe::Pe;

module_role!(Synchronising);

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
    // A failure changes nothing, so one read decides it. Trying that first would only slow a
    // success, so it is done only when this very attempt has just failed.
    if let Some(base) = attempt(cell, expected, pe).base_if_just_failed() {
        // SAFETY: every PE has this cell at this address.
        let old: T = unsafe { access::load(base + address_of(cell)) };
        ordering_point();
        if !old.has_bits_of(expected) {
            return old;
        }
    }
    // The call is long in any case, so the read above is the path to keep straight.
    core::hint::cold_path();
    guarded_compare_swap::<T, WAITS>(cell, expected, value, pe)
}

#[inline(never)]
pub fn guarded_compare_swap<T: Number, const WAITS: bool>(
    cell: &SymmetricCell<T>,
    expected: T,
    value: T,
    pe: Pe,
) -> T {
    let guard = Guard::take(pe, WAITS);
    let old = guard.read(cell);
    if old.has_bits_of(expected) {
        guard.write(cell, value);
        guard.release();
    } else {
        guard.release_unchanged();
        let attempt = attempt(cell, expected, pe);
        let (base, writes_have_arrived) = Route::to(pe).state();
        attempt.note_failure(base, writes_have_arrived);
    }
    old
}

#[inline(always)]
fn attempt<T: Number>(cell: &SymmetricCell<T>, expected: T, pe: Pe) -> Attempt {
    let bytes = bytemuck::bytes_of(&expected);
    let low_word = core::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
    Attempt::new(Route::to(pe).address(), usize::from_le_bytes(low_word) ^ address_of(cell).get())
}
