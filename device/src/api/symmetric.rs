//! Data that lies at the same address on every PE.

use core::mem::ManuallyDrop;

use bytemuck::Pod;

use crate::transport::cell::SymmetricCell;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

/// Declares statics that every PE can reach in every other.
///
/// The type is a [`Sym`], an [`Atomic`](crate::Atomic), a [`Signal`](crate::Signal), a
/// [`Lock`](crate::Lock), or an array of one. It starts as zeros unless it is given a value, and
/// lies on an 8-byte boundary. The host reaches it by name, with `--set` and `--collect`. With
/// `--symmetric-dram`, large ones lie in DRAM.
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
    #[cfg(not(feature = "cluster"))]
    assert!(align_of::<S>() <= 8, "a symmetric static is 8-aligned: for more, use `Shmem::alloc`");
}

/// A symmetric value. As with a `Cell`, it is copied in and out and never borrowed, since another
/// PE may write it at any time.
///
/// Arrays and slices of it move in bulk with [`Shmem::put`](crate::Shmem::put) and
/// [`Shmem::get`](crate::Shmem::get). A number is never torn; a struct or an array can be.
#[repr(transparent)]
pub struct Sym<T: Pod>(SymmetricCell<T>);

// SAFETY: it is a `Pod` in an `UnsafeCell`.
unsafe impl<T: Pod> Symmetric for Sym<T> {
    type Value = T;
}

impl<T: Pod> Sym<T> {
    /// Reads this PE's copy.
    #[inline(always)]
    #[role(Accessor)]
    pub fn load(&self) -> T {
        Backend::load(&self.0)
    }

    /// Writes this PE's copy.
    #[inline(always)]
    #[role(Accessor)]
    pub fn store(&self, value: T) {
        Backend::store(&self.0, value);
    }

    /// Reads `pe`'s copy (`shmem_g`).
    #[inline]
    pub fn get(&self, pe: Pe) -> T {
        Backend::get_value(&self.0, pe)
    }

    /// Writes `pe`'s copy (`shmem_p`). It has arrived after the next
    /// [`quiet`](crate::Shmem::quiet) or barrier.
    #[inline]
    pub fn put(&self, value: T, pe: Pe) {
        Backend::put_value(&self.0, value, pe);
    }

    /// Waits until this PE's copy meets `condition`, and returns it.
    #[inline(always)]
    pub fn wait_until(&self, condition: impl FnMut(T) -> bool) -> T {
        Backend::wait_until(&self.0, condition)
    }

    /// A pointer to this PE's copy.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub(crate) fn cell(&self) -> &SymmetricCell<T> {
        &self.0
    }
}
