//! The names that the program gives its objects.

use core::ffi::{CStr, c_char};

use crate::base::argument::{Out, give_text};
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};

/// `MPI_MAX_OBJECT_NAME`, which counts the 0 at the end.
const MOST_BYTES: usize = 64;

/// Null, or a C string in a block of its own.
#[derive(Clone, Copy)]
pub struct Name(*mut u8);

impl Name {
    pub const NONE: Self = Self(core::ptr::null_mut());

    /// A copy of as much of `text` as fits, without spaces at its end.
    ///
    /// # Safety
    /// `text` is null or a C string.
    pub unsafe fn new(text: *const c_char) -> Result<Self> {
        ensure(!text.is_null(), Error::Argument)?;
        // SAFETY: `text` is not null, so it is a C string.
        let text = unsafe { CStr::from_ptr(text) }.to_bytes();
        let text = text.get(..MOST_BYTES - 1).unwrap_or(text);
        let copy = allocate::<u8>(MOST_BYTES)?;
        // SAFETY: the block has `MOST_BYTES`, and the text was cut to one fewer.
        unsafe { give_text(text.trim_ascii_end(), copy, Out::to(&mut 0))? };
        settle(copy);
        Ok(Self(copy))
    }

    /// The text, or `default` if there is none.
    pub fn or(self, default: &[u8]) -> &[u8] {
        if self.0.is_null() {
            return default;
        }
        // SAFETY: `new` wrote a C string there, which stays until `free`.
        unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes()
    }

    /// # Safety
    /// Neither a copy of the name nor its text is used again.
    pub unsafe fn free(self) {
        // SAFETY: it is null, or `new` allocated it.
        unsafe { deallocate(self.0) }
    }
}
