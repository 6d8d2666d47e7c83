//! Loads and stores of memory that other PEs may be using at the same time.
//!
//! Over many networks, a put lands only while its target is in the library. A loop that waits for
//! one must load, so loads call the library now and then.

use core::cell::Cell;
use core::mem::transmute_copy;
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering, fence};

use bytemuck::Pod;

use super::address::{Address, address_of};
use super::copy::copy;
use super::per_core::is_pe;

/// The accesses from one turn of the library to the next.
const ACCESSES_IN_TURN: u32 = 2048;

std::thread_local! {
    static ACCESSES: Cell<u32> = const { Cell::new(0) };
}

/// Lets the library serve other PEs.
#[cold]
pub fn serve() {
    if is_pe() {
        // SAFETY: this is the PE's thread.
        unsafe { eshmem_cluster::progress() }
    }
}

#[inline(always)]
pub fn serve_now_and_then() {
    let accesses = ACCESSES.get().wrapping_add(1);
    ACCESSES.set(accesses);
    if accesses.is_multiple_of(ACCESSES_IN_TURN) {
        serve();
    }
}

/// Keeps earlier loads before later accesses, and earlier accesses before later stores.
#[inline(always)]
pub fn ordering_point() {
    fence(Ordering::AcqRel);
}

/// Whether a `T` moves in one access.
pub const fn is_scalar<T>() -> bool {
    size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8
}

/// # Safety
/// A `T` lies at `address`, and no `&mut` to it is in use.
#[inline(always)]
pub unsafe fn load<T: Pod>(address: Address<impl Copy>) -> T {
    serve_now_and_then();
    let (pointer, order) = (address.pointer::<u8>(), Ordering::Acquire);
    // SAFETY: each arm reads exactly the `T` at `address`, aligned, and any bits make a `Pod`.
    unsafe {
        match const { (is_scalar::<T>(), size_of::<T>()) } {
            (true, 1) => transmute_copy(&AtomicU8::from_ptr(pointer).load(order)),
            (true, 2) => transmute_copy(&AtomicU16::from_ptr(pointer.cast()).load(order)),
            (true, 4) => transmute_copy(&AtomicU32::from_ptr(pointer.cast()).load(order)),
            (true, 8) => transmute_copy(&AtomicU64::from_ptr(pointer.cast()).load(order)),
            _ => {
                let mut value = T::zeroed();
                copy(address_of(&raw mut value), address, size_of::<T>());
                value
            }
        }
    }
}

/// # Safety
/// A `T` lies at `address`, and no reference that forbids the write is in use.
#[inline(always)]
pub unsafe fn store<T: Pod>(address: Address<impl Copy>, value: T) {
    let (pointer, order) = (address.pointer::<u8>(), Ordering::Release);
    // SAFETY: each arm writes exactly the `T` at `address`, aligned, and a `Pod` has no padding.
    unsafe {
        match const { (is_scalar::<T>(), size_of::<T>()) } {
            (true, 1) => AtomicU8::from_ptr(pointer).store(transmute_copy(&value), order),
            (true, 2) => AtomicU16::from_ptr(pointer.cast()).store(transmute_copy(&value), order),
            (true, 4) => AtomicU32::from_ptr(pointer.cast()).store(transmute_copy(&value), order),
            (true, 8) => AtomicU64::from_ptr(pointer.cast()).store(transmute_copy(&value), order),
            _ => copy(address, address_of(&value), size_of::<T>()),
        }
    }
}

pub use store as store_last;
