//! The buffers of collectives.

use crate::chip::address::{Address, LocalAddress, address_of};

/// Bytes in this PE's memory.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub address: LocalAddress,
    pub length: usize,
}

impl Bytes {
    pub const NONE: Self = Self { address: Address::NULL, length: 0 };

    #[inline(always)]
    pub fn of<T: ?Sized>(value: &T) -> Self {
        Self { address: address_of(value), length: size_of_val(value) }
    }

    #[inline(always)]
    pub fn of_mut<T>(value: &mut T) -> Self {
        Self { address: address_of(core::ptr::from_mut(value)), length: size_of::<T>() }
    }

    #[inline(always)]
    pub fn of_range<T>((address, count): (LocalAddress, usize)) -> Self {
        Self { address, length: count * size_of::<T>() }
    }

    /// The `length` bytes from `offset` on, or as many of them as there are.
    #[inline(always)]
    pub fn part(self, offset: usize, length: usize) -> Self {
        Self { address: self.address + offset, length: length.min(self.length - offset) }
    }

    /// Cuts off the first `length` bytes, or as many of them as there are.
    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Self {
        let first = self.part(0, length);
        *self = Self { address: self.address + first.length, length: self.length - first.length };
        first
    }
}
