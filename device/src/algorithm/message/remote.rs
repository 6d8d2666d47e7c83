//! Another PE's buffers, reached with no help from it. MPI's windows are built on this.

use super::buffer::Buffer;
use crate::chip::address::{Address, Base, LocalAddress};
use crate::transport::mesh::atomic_guard::Guard;
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

/// Memory of some PE's, in its SRAM or in DRAM.
#[derive(Clone, Copy)]
pub struct Remote {
    /// The PE.
    pub pe: Pe,
    /// Where that PE finds the data; or, if the data has a shape, some of it.
    pub anchor: LocalAddress,
    /// The address is as that PE knows it, and the shape is one of this PE's.
    pub buffer: Buffer,
}

impl Remote {
    /// The bytes at `address` of `pe`.
    #[inline(always)]
    pub fn dense(pe: Pe, address: LocalAddress, bytes: usize) -> Self {
        Self { pe, anchor: address, buffer: Buffer::dense(address, bytes) }
    }

    #[inline(always)]
    fn at(&self, base: Base) -> Buffer {
        let shift = if self.anchor.is_in_sram() { base.get() } else { 0 };
        Buffer { address: self.buffer.address.wrapping_add(shift), ..self.buffer }
    }

    #[inline(always)]
    fn is_plain(&self, near: &Buffer) -> bool {
        let is_plain = |buffer: &Buffer| buffer.shape.is_null() && buffer.address.is_in_sram();
        is_plain(&self.buffer) && is_plain(near)
    }

    /// Writes as much of `from` as fits. It has arrived after the next quiet.
    ///
    /// # Safety
    /// This memory may be written, and `from` read.
    #[inline(never)]
    pub unsafe fn put(&self, from: &Buffer) {
        // SAFETY: no more than the shorter of the two moves.
        unsafe {
            if self.is_plain(from) {
                let bytes = self.buffer.bytes.min(from.bytes);
                Backend::put(self.buffer.address, from.address, bytes, self.pe);
            } else {
                self.at(Route::to(self.pe).for_put()).fill_from(from);
            }
        }
    }

    /// Reads as much as fits into `to`.
    ///
    /// # Safety
    /// This memory may be read, and `to` written.
    #[inline(never)]
    pub unsafe fn get(&self, to: &Buffer) {
        // SAFETY: no more than the shorter of the two moves.
        unsafe {
            if self.is_plain(to) {
                let bytes = self.buffer.bytes.min(to.bytes);
                Backend::get::<false>(to.address, self.buffer.address, bytes, self.pe);
            } else {
                to.fill_from(&self.at(Route::to(self.pe).for_get()));
            }
        }
    }

    /// Runs `update` under the PE's atomic guard, with the buffer as this PE reaches it. What it
    /// writes there has arrived on return.
    ///
    /// `update` must not wait for another PE, and must confirm its own writes to DRAM.
    #[inline(always)]
    pub fn exclusively<T>(&self, update: impl FnOnce(Buffer) -> T) -> T {
        #[inline(never)]
        fn take(pe: Pe) -> Guard {
            Guard::take(pe, true)
        }

        let guard = take(self.pe);
        let result = update(self.at(Route::to(self.pe).base()));
        guard.release();
        result
    }

    /// Where this PE can load the data.
    #[inline(always)]
    pub fn for_loads(&self) -> LocalAddress {
        self.at(Route::to(self.pe).base()).address
    }

    /// Where the program can load and store it. Every later quiet confirms such stores.
    pub fn for_program(&self) -> LocalAddress {
        self.at(Route::to(self.pe).pin()).address
    }

    /// The memory that this PE's program reaches at `address`, which may be another PE's.
    #[inline(never)]
    pub fn behind(address: LocalAddress, bytes: usize) -> Self {
        let base = Base::in_word(address.get());
        // SAFETY: each number is below the count.
        let mut pes = (0..pe_count()).map(|number| unsafe { Pe::new_unchecked(number) });
        match pes.find(|&pe| Route::to(pe).base() == base) {
            Some(pe) => Self::dense(pe, Address::new(address.get() - base.get()), bytes),
            None => Self::dense(my_pe(), address, bytes),
        }
    }
}
