//! The shape of a copy to or from DRAM: evenly spaced rows of bytes.

use super::address::LocalAddress;
use super::strided::Blocks;

/// `count` rows of `bytes` each. The steps lead from the start of one to that of the next, and wrap.
#[derive(Clone, Copy)]
pub struct Rows {
    pub to: LocalAddress,
    pub from: LocalAddress,
    pub count: usize,
    pub bytes: usize,
    pub to_step: usize,
    pub from_step: usize,
}

impl Rows {
    #[inline(always)]
    pub fn one(to: LocalAddress, from: LocalAddress, bytes: usize) -> Self {
        Self { to, from, count: 1, bytes, to_step: 0, from_step: 0 }
    }

    /// Blocks that touch at both ends become one row.
    #[inline(always)]
    pub fn of_blocks<T>(to: LocalAddress, from: LocalAddress, blocks: Blocks) -> Self {
        let Blocks { count, length, to_stride, from_stride } = blocks;
        let [bytes, to_step, from_step] =
            [length, to_stride, from_stride].map(|elements| elements.wrapping_mul(size_of::<T>()));
        if count <= 1 || (to_step == bytes && from_step == bytes) {
            return Self::one(to, from, count * bytes);
        }
        Self { to, from, count, bytes, to_step, from_step }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count == 0 || self.bytes == 0
    }

    /// The widest unit, of up to a doubleword, in which all of it can move.
    #[inline(always)]
    pub fn unit(&self) -> usize {
        let bits = self.to.get() | self.from.get() | self.bytes | self.to_step | self.from_step | 8;
        bits & bits.wrapping_neg()
    }

    /// Cuts off the first row, and returns its destination and its source.
    #[inline(always)]
    pub fn take_row(&mut self) -> Option<(LocalAddress, LocalAddress)> {
        self.count = self.count.checked_sub(1)?;
        let ends = (self.to, self.from);
        self.to = self.to.wrapping_add(self.to_step);
        self.from = self.from.wrapping_add(self.from_step);
        Some(ends)
    }

    /// Cuts off as many of the first rows as fit in `room` bytes.
    #[inline(always)]
    pub fn take_rows(&mut self, mut room: usize) -> Self {
        let all = *self;
        while room >= self.bytes && self.take_row().is_some() {
            room -= self.bytes;
        }
        Self { count: all.count - self.count, ..all }
    }

    /// Calls `visit` with parts of at most `room` bytes, in order: whole rows where one fits.
    #[inline(always)]
    pub fn for_parts(mut self, room: usize, mut visit: impl FnMut(Self)) {
        let mut done = 0;
        while !self.is_empty() {
            let part;
            if self.bytes > room {
                part = Self::one(self.to + done, self.from + done, room.min(self.bytes - done));
                done += part.bytes;
                if done == self.bytes {
                    done = 0;
                    self.take_row();
                }
            } else {
                part = self.take_rows(room);
            }
            visit(part);
        }
    }

    /// The same source, with the rows packed at `to`.
    #[inline(always)]
    pub fn packed_into(self, to: LocalAddress) -> Self {
        Self { to, to_step: self.packed_step(), ..self }
    }

    /// The same destination, from rows that are packed at `from`.
    #[inline(always)]
    pub fn unpacked_from(self, from: LocalAddress) -> Self {
        Self { from, from_step: self.packed_step(), ..self }
    }

    #[inline(always)]
    fn packed_step(&self) -> usize {
        if self.count > 1 { self.bytes } else { 0 }
    }
}
