//! Loads and stores of memory that other cores may be using at the same time.
//!
//! They are atomic or opaque to the compiler, never plain or volatile, so that a race is defined.

use core::arch::asm;
use core::mem::{MaybeUninit, transmute_copy};
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering, fence};

use bytemuck::Pod;

use super::address::{Address, address_of};
use super::copy::copy;
use super::instruction::{load_double, store_double};

/// Keeps the compiler and the link stage from moving accesses across. It costs no instruction.
#[inline(always)]
pub fn ordering_point() {
    fence(Ordering::SeqCst);
}

/// Whether the mesh moves a `T` in one transaction.
pub const fn is_scalar<T>() -> bool {
    size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8
}

/// # Safety
/// A `T` lies at `address`, and no `&mut` to it is in use.
#[inline(always)]
pub unsafe fn load<T: Pod>(address: Address<impl Copy>) -> T {
    let pointer = address.pointer::<u8>();
    let order = Ordering::Relaxed;
    // SAFETY: each arm reads exactly the `T` at `address`, aligned, and any bits make a `Pod`.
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
pub unsafe fn store<T: Pod>(address: Address<impl Copy>, value: T) {
    let pointer = address.pointer::<u8>();
    let order = Ordering::Relaxed;
    // SAFETY: each arm writes exactly the `T` at `address`, aligned, and a `Pod` has no padding.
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
pub unsafe fn store_last<T: Pod>(address: Address<impl Copy>, value: T) {
    ordering_point();
    // SAFETY: a `T` lies at `address`, and may be written.
    unsafe { store(address, value) }
}

/// [`store_last`] in assembly. The optimiser keeps what it has read from constants across that, and
/// not across an atomic store.
///
/// # Safety
/// As for [`store`].
#[inline(always)]
pub unsafe fn store_opaque<T: Pod>(address: Address<impl Copy>, value: T) {
    let to = address.pointer::<u8>();
    // SAFETY: each arm writes exactly the `T` at `address`, aligned, and a `Pod` has no padding.
    unsafe {
        match const { (is_scalar::<T>(), size_of::<T>()) } {
            (true, 4) => {
                let word: u32 = transmute_copy(&value);
                asm!("sw {}, 0({})", in(reg) word, in(reg) to, options(nostack));
            }
            _ => store_last(address, value),
        }
    }
}

/// Reads `address` until its value is `wanted`, and returns that. Later accesses stay later.
///
/// # Safety
/// As for [`load`].
#[inline(always)]
#[role(Wait, Synchronising)]
pub unsafe fn poll<T: Pod>(address: Address<impl Copy>, mut wanted: impl FnMut(T) -> bool) -> T {
    ordering_point();
    loop {
        // SAFETY: a `T` lies at `address`, and no `&mut` to it is in use.
        let value = unsafe { load(address) };
        if wanted(value) {
            ordering_point();
            return value;
        }
    }
}
