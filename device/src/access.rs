//! Loads and stores of memory that other cores may be using at the same time.
//!
//! They are atomic or opaque to the compiler, never plain or volatile, so that a race is defined.

use core::mem::{MaybeUninit, transmute_copy};
use core::ptr::with_exposed_provenance_mut;
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering, fence};

use bytemuck::Pod;

use crate::chip::copy::copy;
use crate::chip::{load_double, store_double};

/// The address of `value`, through which other cores and the DMA engines may now reach it.
#[inline(always)]
pub fn address_of<T: ?Sized>(value: *const T) -> usize {
    value.cast::<u8>().expose_provenance()
}

/// Keeps the compiler and the link stage from moving accesses across. It costs no instruction.
#[inline(always)]
pub fn ordering_point() {
    fence(Ordering::SeqCst);
}

/// Whether the mesh moves a `T` in one transaction.
const fn is_scalar<T>() -> bool {
    size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8
}

/// # Safety
/// A `T` lies at `address`, and no `&mut` to it is in use.
#[inline(always)]
pub unsafe fn load<T: Pod>(address: usize) -> T {
    let pointer = with_exposed_provenance_mut::<u8>(address);
    let order = Ordering::Relaxed;
    // SAFETY: each arm reads exactly the caller's `T`, aligned, and any bits make a `Pod`.
    unsafe {
        match const { (is_scalar::<T>(), size_of::<T>()) } {
            (true, 1) => transmute_copy(&AtomicU8::from_ptr(pointer).load(order)),
            (true, 2) => transmute_copy(&AtomicU16::from_ptr(pointer.cast()).load(order)),
            (true, 4) => transmute_copy(&AtomicU32::from_ptr(pointer.cast()).load(order)),
            (true, 8) => transmute_copy(&load_double(address)),
            _ => {
                let mut value = MaybeUninit::<T>::uninit();
                copy(address_of(value.as_mut_ptr()), address, size_of::<T>());
                value.assume_init()
            }
        }
    }
}

/// # Safety
/// A `T` lies at `address`, and no reference that forbids the write is in use.
#[inline(always)]
pub unsafe fn store<T: Pod>(address: usize, value: T) {
    let pointer = with_exposed_provenance_mut::<u8>(address);
    let order = Ordering::Relaxed;
    // SAFETY: each arm writes exactly the caller's `T`, aligned, and a `Pod` has no padding.
    unsafe {
        match const { (is_scalar::<T>(), size_of::<T>()) } {
            (true, 1) => AtomicU8::from_ptr(pointer).store(transmute_copy(&value), order),
            (true, 2) => AtomicU16::from_ptr(pointer.cast()).store(transmute_copy(&value), order),
            (true, 4) => AtomicU32::from_ptr(pointer.cast()).store(transmute_copy(&value), order),
            (true, 8) => store_double(address, transmute_copy(&value)),
            _ => copy(address, address_of(&value), size_of::<T>()),
        }
    }
}

/// A [`store`] that is issued after every access before it.
///
/// # Safety
/// As for [`store`].
#[inline(always)]
pub unsafe fn store_last<T: Pod>(address: usize, value: T) {
    ordering_point();
    // SAFETY: the caller's promise.
    unsafe { store(address, value) }
}

/// Reads `address` until its value is `wanted`, and returns that. Later accesses stay later.
///
/// # Safety
/// As for [`load`].
#[inline(always)]
#[role(Wait, Synchronising)]
pub unsafe fn poll<T: Pod>(address: usize, mut wanted: impl FnMut(T) -> bool) -> T {
    ordering_point();
    loop {
        // SAFETY: the caller's promise.
        let value = unsafe { load(address) };
        if wanted(value) {
            ordering_point();
            return value;
        }
    }
}

/// [`copy`], but one aligned doubleword moves inline: a call would take twice as long.
///
/// # Safety
/// As for [`copy`].
#[inline(always)]
pub unsafe fn copy_bytes(to: usize, from: usize, length: usize) {
    // SAFETY: the caller's promise, and `to` is aligned if a doubleword is stored there.
    unsafe { copy_bytes_with(to, from, length, |double| store_double(to, double)) }
}

/// [`copy_bytes`], with `store` to write the one doubleword.
///
/// # Safety
/// As for [`copy`].
#[inline(always)]
pub unsafe fn copy_bytes_with(to: usize, from: usize, length: usize, store: impl FnOnce(u64)) {
    // SAFETY: the caller's promise.
    unsafe {
        if (to | from) & 7 | length ^ 8 == 0 {
            store(load_double(from));
        } else {
            // The shortest copy is the one that a taken branch would slow the most.
            core::hint::cold_path();
            copy(to, from, length);
        }
    }
}

/// Copies `count` elements: inline if the compiler knows it to be one scalar.
///
/// # Safety
/// As for [`copy`], and both ranges are aligned for `T`.
#[inline(always)]
pub unsafe fn copy_elements<T: Pod>(to: usize, from: usize, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        if const { is_scalar::<T>() } && count == 1 {
            store_last(to, load::<T>(from));
        } else {
            copy(to, from, count * size_of::<T>());
        }
    }
}
