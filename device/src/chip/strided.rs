//! Copies of evenly spaced blocks.

use bytemuck::Pod;

use super::access::{self, is_scalar, ordering_point, store_last};
use super::address::Address;
use super::copy::copy;

/// `count` blocks of `length` elements. The strides count elements too, and wrap.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub count: usize,
    pub length: usize,
    pub to_stride: usize,
    pub from_stride: usize,
}

impl Blocks {
    /// # Safety
    /// Both ends of every block are valid, and aligned for `T`.
    #[inline]
    pub unsafe fn copy<T: Pod>(self, mut to: Address<impl Copy>, mut from: Address<impl Copy>) {
        let bytes = |elements: usize| elements.wrapping_mul(size_of::<T>());
        let (to_step, from_step) = (bytes(self.to_stride), bytes(self.from_stride));
        for _ in 0..self.count {
            // SAFETY: `to` and `from` are the ends of one of the blocks.
            unsafe {
                if const { is_scalar::<T>() } && self.length == 1 {
                    store_last(to, access::load::<T>(from));
                } else {
                    copy(to, from, bytes(self.length));
                }
            }
            (to, from) = (to.wrapping_add(to_step), from.wrapping_add(from_step));
        }
        ordering_point();
    }
}
