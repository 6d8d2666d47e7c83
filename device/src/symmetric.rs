//! Data that lies at the same address on every PE.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;

use bytemuck::Pod;

use crate::Pe;
use crate::access::{self, address_of};
use crate::delivery::{self, Route};

/// Declares statics that every PE can reach in every other.
///
/// The type is a [`Sym`], an [`Atomic`](crate::Atomic), a [`Signal`](crate::Signal), a
/// [`Lock`](crate::Lock), or an array of one. It starts as zeros unless it is given a value, and
/// lies on an 8-byte boundary. The host reaches it by name, with `--set` and `--collect`.
///
/// ```
/// # #![no_std]
/// # #![no_main]
/// # use eshmem::prelude::*;
/// symmetric! {
///     static HALO: [Sym<f32>; 32];
///     static NEXT_TASK: Atomic<u32> = 1;
/// }
/// # #[eshmem::main]
/// # fn main() { assert!(HALO[0].load() == 0.0 && NEXT_TASK.load() == 1) }
/// ```
#[macro_export]
macro_rules! symmetric {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty $(= $value:expr)?;)*) => {
        $($crate::__symmetric_static!($(#[$attribute])* $visibility $name: $type $(= $value)?);)*
    };
}

// `#[used]` keeps the optimiser from taking a static that only others write for a constant.
#[doc(hidden)]
#[macro_export]
macro_rules! __symmetric_static {
    ($(#[$attribute:meta])* $visibility:vis $name:ident: $type:ty) => {
        $(#[$attribute])*
        #[used]
        #[unsafe(link_section = concat!(".bss.eshmem.symmetric.", stringify!($name)))]
        // SAFETY: the value becomes a static in SRAM.
        $visibility static $name: $type = unsafe { $crate::__private::symmetric_zeroed() };
    };
    ($(#[$attribute:meta])* $visibility:vis $name:ident: $type:ty = $value:expr) => {
        $(#[$attribute])*
        #[used]
        #[unsafe(link_section = concat!(".data.eshmem.symmetric.", stringify!($name)))]
        $visibility static $name: $type = {
            let value: <$type as $crate::Symmetric>::Value = $value;
            // SAFETY: the value becomes a static in SRAM.
            unsafe { $crate::__private::symmetric_from(value) }
        };
    };
}

/// A type that exists only in symmetric memory. It comes from [`symmetric!`] or from
/// [`Shmem::alloc`](crate::Shmem::alloc), so a stack value can never pass for a remote address.
///
/// # Safety
/// All of it is in an `UnsafeCell`, and zeros are a valid value of it. `Value` is laid out as it
/// is and has only valid values of it, or else has no values at all.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be symmetric",
    note = "use `Sym<T>`, `Atomic<T>`, `Signal`, `Lock`, or an array of one of them"
)]
pub unsafe trait Symmetric: Sync + 'static {
    /// What [`symmetric!`] takes as the first value.
    type Value;
}

// SAFETY: an array has its elements' properties.
unsafe impl<S: Symmetric, const N: usize> Symmetric for [S; N] {
    type Value = [S::Value; N];
}

/// # Safety
/// The result goes straight into a static in SRAM.
pub const unsafe fn symmetric_from<S: Symmetric>(value: S::Value) -> S {
    const { check_alignment::<S>() };
    // SAFETY: `Symmetric` promises that a `Value` is a valid `S`.
    unsafe { core::mem::transmute_copy(&ManuallyDrop::new(value)) }
}

/// # Safety
/// The result goes straight into a static in SRAM.
pub const unsafe fn symmetric_zeroed<S: Symmetric>() -> S {
    const { check_alignment::<S>() };
    // SAFETY: `Symmetric` promises that zeros are a valid `S`.
    unsafe { core::mem::zeroed() }
}

const fn check_alignment<S>() {
    assert!(align_of::<S>() <= 8, "a symmetric static is 8-aligned: for more, use `Shmem::alloc`");
}

/// A symmetric value. As with a `Cell`, it is copied in and out and never borrowed, since another
/// PE may write it at any time.
///
/// Arrays and slices of it move in bulk with [`Shmem::put`](crate::Shmem::put) and
/// [`Shmem::get`](crate::Shmem::get). A number is never torn; a struct or an array can be.
#[repr(transparent)]
pub struct Sym<T: Pod>(UnsafeCell<T>);

// SAFETY: every access is atomic or opaque, and any mix of bytes is a valid `Pod`.
unsafe impl<T: Pod> Sync for Sym<T> {}

// SAFETY: it is a `Pod` in an `UnsafeCell`.
unsafe impl<T: Pod> Symmetric for Sym<T> {
    type Value = T;
}

impl<T: Pod> Sym<T> {
    /// Reads this PE's copy.
    #[inline(always)]
    #[role(Accessor)]
    pub fn load(&self) -> T {
        // SAFETY: `self` is a live `T` that nothing borrows.
        unsafe { access::load(address_of(self)) }
    }

    /// Writes this PE's copy.
    #[inline(always)]
    #[role(Accessor)]
    pub fn store(&self, value: T) {
        // SAFETY: `self` is a live `T` that nothing borrows.
        unsafe { access::store(address_of(self), value) }
    }

    /// Reads `pe`'s copy (`shmem_g`).
    #[inline(always)]
    pub fn get(&self, pe: Pe) -> T {
        // SAFETY: every PE has this `Sym` at this address.
        let value = unsafe { access::load(Route::to(pe).for_get() + address_of(self)) };
        access::ordering_point();
        value
    }

    /// Writes `pe`'s copy (`shmem_p`). It has arrived after the next
    /// [`quiet`](crate::Shmem::quiet) or barrier.
    #[inline(always)]
    pub fn put(&self, value: T, pe: Pe) {
        // SAFETY: every PE has this `Sym` at this address.
        unsafe { access::store_last(Route::to(pe).for_put() + address_of(self), value) }
    }

    /// Waits until this PE's copy meets `condition`, and returns it.
    #[inline(always)]
    pub fn wait_until(&self, condition: impl FnMut(T) -> bool) -> T {
        // SAFETY: `self` is a live `T` that nothing borrows.
        unsafe { access::poll(address_of(self), condition) }
    }

    /// The address at which any core reaches `pe`'s copy.
    #[inline]
    pub fn global_address(&self, pe: Pe) -> usize {
        delivery::global_base(pe) + address_of(self)
    }

    /// A pointer to this PE's copy.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.0.get()
    }
}

/// Another PE's copy of a symmetric slice, reached by bare loads and stores (`shmem_ptr`).
///
/// Nothing is checked but the index, so a load can overtake an earlier store until the next
/// [`quiet`](crate::Shmem::quiet). It comes from [`Shmem::direct`](crate::Shmem::direct).
#[derive(Clone, Copy)]
pub struct Direct<'a, T: Pod> {
    address: usize,
    length: usize,
    slice: PhantomData<&'a [Sym<T>]>,
}

impl<'a, T: Pod> Direct<'a, T> {
    #[inline]
    pub(crate) fn new(slice: &'a [Sym<T>], pe: Pe) -> Self {
        let address = Route::to(pe).pin() + address_of(slice);
        Self { address, length: slice.len(), slice: PhantomData }
    }

    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    #[role(Accessor)]
    pub fn load(self, index: usize) -> T {
        // SAFETY: the element is inside a `Sym` slice that every PE has.
        unsafe { access::load(self.element(index)) }
    }

    /// Writes an element.
    #[inline(always)]
    #[track_caller]
    #[role(Accessor)]
    pub fn store(self, index: usize, value: T) {
        // SAFETY: the element is inside a `Sym` slice that every PE has.
        unsafe { access::store_last(self.element(index), value) }
    }

    /// A pointer to the first element.
    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        core::ptr::with_exposed_provenance_mut(self.address)
    }

    #[inline(always)]
    #[track_caller]
    fn element(self, index: usize) -> usize {
        if index >= self.length {
            crate::buffer::too_short(index.saturating_add(1), self.length)
        }
        self.address + index * size_of::<T>()
    }
}
