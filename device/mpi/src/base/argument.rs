//! The pointers and counts that the program passes.

use core::cell::Cell;
use core::ffi::c_int;
use core::marker::PhantomData;

use super::error::{Error, Result, ensure};

/// Where the program wants a result: a pointer that is null or may be written.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<'a, T>(*mut T, PhantomData<&'a Cell<T>>);

impl<'a, T> Out<'a, T> {
    #[inline(always)]
    pub fn to(place: &'a mut T) -> Self {
        Self(place, PhantomData)
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *const T {
        self.0
    }

    /// Fails if [`set`](Self::set) would.
    #[inline(always)]
    pub fn check(&self) -> Result {
        ensure(!self.0.is_null(), Error::NullResult)
    }

    #[inline(always)]
    pub fn set(&self, value: T) -> Result {
        self.check()?;
        // SAFETY: an `Out` that is not null may be written.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// Sets element `index` of the array that starts here.
    ///
    /// # Safety
    /// The array has that element; or it is null, and `index` is 0.
    #[inline(always)]
    pub unsafe fn set_nth(&self, index: usize, value: T) -> Result {
        Self(self.0.wrapping_add(index), PhantomData).set(value)
    }
}

/// One of the program's variables, to read and change. It may be null: see [`required`].
pub type InOut<'a, T> = Option<&'a Cell<T>>;

/// An argument that must not be null.
#[inline(always)]
pub fn required<T>(argument: Option<T>) -> Result<T> {
    argument.ok_or(Error::NullArgument)
}

/// A count, which must not be negative.
#[inline(always)]
pub fn counted(count: c_int) -> Result<usize> {
    ensure(count >= 0, Error::Count)?;
    Ok(count as usize)
}

/// One of the program's arrays, which may be null if it is empty.
///
/// # Safety
/// `first` is null, or points to `count` elements that stay for `'a`.
#[inline]
pub unsafe fn array<'a, T>(first: *const T, count: c_int) -> Result<&'a [T]> {
    let count = counted(count)?;
    if count == 0 {
        return Ok(&[]);
    }
    ensure(!first.is_null(), Error::NullArray)?;
    // SAFETY: `first` is not null, so it points to `count` elements.
    Ok(unsafe { core::slice::from_raw_parts(first, count) })
}

/// Gives the program a text, with a 0 after it, and its length.
///
/// # Safety
/// `to` is null, or has room for one byte more than `text`.
#[inline(never)]
pub unsafe fn give_text(text: &[u8], to: *mut u8, length: Out<c_int>) -> Result {
    length.set(text.len() as c_int)?;
    ensure(!to.is_null(), Error::NullResult)?;
    // SAFETY: `to` is not null, so it has room for the text and the 0.
    unsafe {
        to.copy_from_nonoverlapping(text.as_ptr(), text.len());
        to.add(text.len()).write(0);
    }
    Ok(())
}
