//! Copies between SRAM and DRAM, at the link's speed whatever their alignment.
//!
//! The link takes as long over a byte as over a doubleword. So only doublewords cross it, apart
//! from the ragged ends of a write, and the core shifts the bytes into place on this side.
//!
//! Nothing here waits for earlier writes to DRAM: before a read, the caller confirms them.

use core::mem::{MaybeUninit, swap};

use super::channel::{copy_in, give_back, idle_channel};
use super::dram::{SYMMETRIC_DRAM, before_write};
use crate::chip::access::{self, store_last};
use crate::chip::address::{Address, DramAddress, LocalAddress, address_of, round_up};
use crate::chip::copy::copy;
use crate::chip::dma::Reply;
use crate::chip::rows::Rows;

/// The end of a read that is not aligned, which arrives on the stack.
const LAST_PART: usize = 64;
/// The short rows that arrive while the core moves those before them into place.
const BATCH: usize = 320;
/// What passes through SRAM at a time, on its way from DRAM to anywhere else.
const RELAYED: usize = 512;

/// Room on the stack that starts on a doubleword.
#[repr(C, align(8))]
pub struct Stage<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Stage<BYTES> {
    pub const EMPTY: Self = Self(MaybeUninit::uninit());

    #[inline(always)]
    pub fn address(&mut self) -> LocalAddress {
        address_of(self.0.as_mut_ptr())
    }
}

/// Copies `length` bytes from DRAM.
///
/// # Safety
/// Both ends are valid, and `to` is in SRAM.
#[inline(always)]
pub unsafe fn read(to: LocalAddress, from: DramAddress, length: usize) {
    // SAFETY: both ends are valid, `to` is in SRAM, and there is at least a byte.
    unsafe {
        if length == 0 {
        } else if length <= 8 || (to.get() | from.get() | length).is_multiple_of(8) {
            copy_in(to, from, length);
        } else {
            read_around(to, from, length);
        }
    }
}

/// Fetches the doublewords around the source into the destination itself, half of what is left at
/// a time, and moves each part down into place while the next arrives. The last has no room there.
///
/// # Safety
/// As for [`read`], and `length` is not 0.
#[inline(never)]
#[role(ReadsAround)]
unsafe fn read_around(mut to: LocalAddress, from: DramAddress, length: usize) {
    let (mut stage, channel) = (Stage::<LAST_PART>::EMPTY, idle_channel());
    let mut skipped = from.get() % 8;
    let (mut from, mut left) = (from.wrapping_sub(skipped), length + skipped);
    let mut place = LocalAddress::new(round_up(to.get(), 8));
    let (mut arrived, mut arrived_bytes) = (place, 0);
    // SAFETY: DRAM is whole doublewords. A part lies less than 16 bytes above where it belongs, and
    // more are left after it. The channel is this core's, and is drained before a part is moved.
    unsafe {
        loop {
            let mut part = left / 16 * 8;
            if left <= LAST_PART {
                (place, part) = (stage.address(), left);
            }
            if part != 0 {
                channel.fetch(place, from, round_up(part, 8));
            }
            copy(to, arrived, arrived_bytes);
            if part == 0 {
                return give_back(channel);
            }
            to += arrived_bytes;
            (arrived, arrived_bytes) = (place + skipped, part - skipped);
            (place, from, left, skipped) = (place + part, from + part, left - part, 0);
            channel.drain();
        }
    }
}

/// Copies `length` bytes into DRAM. They have arrived after the next quiet.
///
/// # Safety
/// Both ends are valid, and both addresses are multiples of `alignment`.
#[inline(always)]
pub unsafe fn write(to: DramAddress, from: LocalAddress, length: usize, alignment: usize) {
    before_write(length);
    // SAFETY: both ends are valid.
    unsafe { write_row(to, from, length, alignment) }
}

/// # Safety
/// As for [`write`].
#[inline(always)]
unsafe fn write_row(to: DramAddress, from: LocalAddress, length: usize, alignment: usize) {
    // SAFETY: both ends are valid.
    unsafe {
        // From words, the plain copy makes doublewords by itself.
        if alignment >= 4 || (to.get() ^ from.get()).is_multiple_of(4) {
            copy(to, from, length);
        } else {
            write_shifted(to, from, length);
        }
    }
}

/// Makes each doubleword of the destination from the three words of the source that it spans.
///
/// # Safety
/// Both ends are valid, and they lie differently in their words.
#[inline(never)]
unsafe fn write_shifted(mut to: DramAddress, mut from: LocalAddress, length: usize) {
    let (first, end, mut edge) = (from, from + length, Stage::<8>::EMPTY);
    // SAFETY: every word that is loaded lies within the source, and `edge` holds a doubleword.
    unsafe {
        while from != end {
            let (skew, offset) = (from.get() % 4, to.get() % 8);
            let mut word = from.wrapping_sub(skew);
            if offset == 0 && word >= first && word + 12 <= end {
                let (right, left) = (8 * skew, 32 - 8 * skew);
                let mut low: u32 = access::load(word);
                while word + 12 <= end {
                    let (middle, high): (u32, u32) =
                        (access::load(word + 4), access::load(word + 8));
                    let halves = [low >> right | middle << left, middle >> right | high << left];
                    store_last(to, bytemuck::cast::<_, u64>(halves));
                    (to, word, low) = (to + 8, word + 8, high);
                }
                from = word + skew;
            } else {
                // By way of `edge`, these bytes lie as they will in DRAM, and so go in wide stores.
                let bytes = end.distance_from(from).min(8 - offset);
                copy(edge.address() + offset, from, bytes);
                copy(to, edge.address() + offset, bytes);
                (to, from) = (to + bytes, from + bytes);
            }
        }
    }
}

/// A [`read`] of each row.
///
/// # Safety
/// Both ends of every row are valid, and the source is in DRAM. So is the destination, if it is not
/// in SRAM, but only in a build with [`SYMMETRIC_DRAM`].
#[inline(always)]
pub unsafe fn read_rows(rows: &Rows) {
    // SAFETY: both ends are valid, and `fetch_rows` gets only a destination in SRAM.
    unsafe { if SYMMETRIC_DRAM { copy_rows(rows) } else { fetch_rows(rows) } }
}

/// A [`write`] of each row.
///
/// # Safety
/// Both ends of every row are valid, and the destination is in DRAM.
#[inline(always)]
pub unsafe fn write_rows(rows: &Rows) {
    // SAFETY: both ends are valid.
    unsafe { if SYMMETRIC_DRAM { copy_rows(rows) } else { store_rows(rows) } }
}

/// Copies rows whose ends may each lie in any core's SRAM or in DRAM.
///
/// # Safety
/// Both ends of every row are valid.
#[inline(never)]
pub unsafe fn copy_rows(rows: &Rows) {
    // SAFETY: both ends are valid, and `fetch_rows` gets only DRAM to copy into SRAM. Each part
    // fits the stage.
    unsafe {
        if rows.from.in_dram().is_none() {
            store_rows(rows);
        } else if rows.to.is_in_sram() {
            fetch_rows(rows);
        } else {
            let mut stage = Stage::<RELAYED>::EMPTY;
            let stage = stage.address();
            rows.for_parts(RELAYED, |part| {
                fetch_rows(&part.packed_into(stage));
                store_rows(&part.unpacked_from(stage));
            });
        }
    }
}

/// # Safety
/// Both ends of every row are valid.
#[inline(never)]
unsafe fn store_rows(rows: &Rows) {
    let (mut rest, is_to_dram) = (*rows, rows.to.in_dram().is_some());
    while let Some((to, from)) = rest.take_row() {
        // Only with a step of 0 can three rows have one doubleword, and each is then like the first.
        if is_to_dram && to == rows.to {
            before_write(rows.bytes);
        }
        // SAFETY: these are the ends of one of the rows. Doublewords suit the mesh too.
        unsafe { write_row(Address::new(to.get()), from, rows.bytes, 1) };
    }
}

/// # Safety
/// Both ends of every row are valid, the source is in DRAM, and the destination in SRAM.
#[inline(never)]
unsafe fn fetch_rows(rows: &Rows) {
    // SAFETY: the rows are as each of these needs them, and the channel is drained at once.
    unsafe {
        if rows.is_empty() {
        } else if is_fetched_as_it_lies(rows) {
            let channel = idle_channel();
            channel.start_rows(rows, Reply::Awaited);
            give_back(channel);
        } else if rows.count > 1 && rows.bytes + 14 <= BATCH {
            // Every so many rows lie alike in their doublewords.
            let (mut rest, mut shift) = (*rows, 0);
            while !(rows.from_step << shift).is_multiple_of(8) {
                shift += 1;
            }
            let (to_step, from_step) = (rows.to_step << shift, rows.from_step << shift);
            for _ in 0..rows.count.min(1 << shift) {
                let count = ((rest.count - 1) >> shift) + 1;
                read_around_rows(Rows { count, to_step, from_step, ..rest });
                rest.take_row();
            }
        } else {
            let mut rest = *rows;
            while let Some((to, from)) = rest.take_row() {
                read_around(to, Address::new(from.get()), rows.bytes);
            }
        }
    }
}

/// Whether the rows' own units take no more packets than the doublewords around them would.
#[inline(always)]
pub fn is_fetched_as_it_lies(rows: &Rows) -> bool {
    rows.unit() == 8 || rows.bytes <= 2 * rows.unit()
}

/// [`read_around`] for short rows, which arrive on the stack in batches.
///
/// # Safety
/// As for [`fetch_rows`], the doublewords around a row fit a [`BATCH`], and the source's step is
/// whole doublewords.
#[inline(always)]
#[role(ReadsAround)]
unsafe fn read_around_rows(mut rows: Rows) {
    let mut stage = Stage::<{ 2 * BATCH }>::EMPTY;
    let (mut filling, mut full) = (stage.address(), stage.address() + BATCH);
    let (channel, skipped) = (idle_channel(), rows.from.get() % 8);
    let bytes = round_up(skipped + rows.bytes, 8);
    let mut around = Rows { from: rows.from.wrapping_sub(skipped), bytes, ..rows };
    let mut arrived = 0;
    while rows.count != 0 {
        let batch = around.take_rows(BATCH).packed_into(filling);
        // SAFETY: DRAM is whole doublewords, and a batch fits its half of the stage. The channel is
        // this core's, and is drained before that half is read.
        unsafe {
            if batch.count != 0 {
                channel.start_rows(&batch, Reply::Awaited);
            }
            for index in 0..arrived {
                let Some((to, _)) = rows.take_row() else { break };
                copy(to, full + index * bytes + skipped, rows.bytes);
            }
        }
        channel.drain();
        swap(&mut filling, &mut full);
        arrived = batch.count;
    }
    give_back(channel);
}
