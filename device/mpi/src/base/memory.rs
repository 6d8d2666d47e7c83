//! The library's own memory, which comes from C's `malloc`.
//!
//! That may give DRAM, where a read can pass a write. So each change ends with a [`settle`].

use eshmem::__private::{address_of, confirm_dram};

use super::error::{Error, Result, ensure};
use super::{Address, BOTTOM};

// SAFETY: these are C's signatures, and `malloc` takes any size.
unsafe extern "C" {
    pub safe fn malloc(bytes: usize) -> Address;
    pub fn free(block: Address);
}

/// A block of `bytes` on an 8-byte boundary. It is not initialised.
#[inline(never)]
pub fn allocate<T>(bytes: usize) -> Result<*mut T> {
    let block = malloc(bytes);
    ensure(block != BOTTOM, Error::NoMemory)?;
    Ok(block.pointer())
}

/// # Safety
/// `block` is null, or came from [`allocate`] and is not used again.
pub unsafe fn deallocate<T>(block: *const T) {
    // SAFETY: `allocate` takes its blocks from `malloc`, and `free` ignores null.
    unsafe { free(address_of(block)) }
}

/// Makes what has been written to `object` fit to be read.
#[inline(always)]
pub fn settle<T>(object: *const T) {
    if !address_of(object).is_in_sram() {
        core::hint::cold_path();
        confirm_dram();
    }
}

/// A block that is freed when it is dropped, or none.
pub struct Scratch(Address);

impl Scratch {
    pub const NONE: Self = Self(BOTTOM);

    pub fn new(bytes: usize) -> Result<Self> {
        Ok(Self(address_of(allocate::<u8>(bytes)?)))
    }

    #[inline(always)]
    pub fn address(&self) -> Address {
        self.0
    }

    #[inline(always)]
    pub fn is_some(&self) -> bool {
        self.0 != BOTTOM
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        if self.is_some() {
            // SAFETY: `new` took the block from `malloc`, and a `Scratch` has no copies.
            unsafe { free(self.0) }
        }
    }
}
