//! The two DMA channels: how a copy is described and started.

use core::mem::offset_of;
use core::sync::atomic::AtomicU32;

use super::access::{self, ordering_point, store_last};
use super::address::{Address, Base, DramAddress, LocalAddress, RemoteAddress, address_of};
use super::instruction::{read_special, register, write_special};
use super::rows::Rows;

pub(super) const ENABLE: u32 = 1 << 0;
pub(super) const MASTER: u32 = 1 << 1;
pub(super) const CHAIN: u32 = 1 << 2;
const START_UP: u32 = 1 << 3;
/// Where the logarithm of the unit's size lies.
pub(super) const SIZE_SHIFT: u32 = 5;
const WORDS: u32 = 2 << SIZE_SHIFT;
/// Keeps a read's channel busy until the last reply is in.
pub(super) const MESSAGE_MODE: u32 = 1 << 10;
/// Where the address of the next descriptor lies.
pub(super) const NEXT_SHIFT: u32 = 16;
const ONE_ROW: u32 = 1 << 16;
/// A stride of one byte at both ends.
const BYTE_STRIDES: u32 = 0x0001_0001;
const STATE_MASK: u32 = 0xF;
/// Where other cores find DMA1CONFIG.
const CHANNEL_ONE_CONFIG: LocalAddress = Address::new(0xF0520);

#[repr(C, align(8))]
pub struct Descriptor {
    configuration: AtomicU32,
    inner_strides: AtomicU32,
    counts: AtomicU32,
    outer_strides: AtomicU32,
    source: AtomicU32,
    pub destination: AtomicU32,
}

impl Descriptor {
    const fn new(configuration: u32, counts: u32, source: u32) -> Self {
        Self {
            configuration: AtomicU32::new(configuration),
            inner_strides: AtomicU32::new(0),
            counts: AtomicU32::new(counts),
            outer_strides: AtomicU32::new(0),
            source: AtomicU32::new(source),
            destination: AtomicU32::new(0),
        }
    }

    /// A copy of the word at `source`, to a destination that has yet to be filled in.
    pub const fn of_word(source: LocalAddress) -> Self {
        Self::new(ENABLE | MASTER | WORDS, ONE_ROW | 1, source.get() as u32)
    }
}

/// One for each channel.
static DESCRIPTORS: [Descriptor; 2] = [const { Descriptor::new(0, 0, 0) }; 2];

#[derive(Clone, Copy, PartialEq)]
#[repr(usize)]
pub enum Channel {
    Zero,
    One,
}

/// Whether a channel stays busy until the replies to its reads are in.
#[derive(Clone, Copy, PartialEq)]
pub enum Reply {
    Awaited,
    /// It is idle once it has asked. Writes have no replies, and are all of this kind.
    Left,
}

impl Channel {
    #[inline(always)]
    pub fn is_idle(self) -> bool {
        let status = match self {
            Self::Zero => read_special::<{ register::DMA0_STATUS }>(),
            Self::One => read_special::<{ register::DMA1_STATUS }>(),
        };
        status & STATE_MASK == 0
    }

    /// Waits until the channel is idle.
    #[inline(never)]
    pub fn drain(self) {
        while !self.is_idle() {}
    }

    /// Starts sending `length` bytes, from 1 up to a whole SRAM. Once the channel is idle again it
    /// has sent the data, which may not have arrived.
    ///
    /// # Safety
    /// The channel is idle, and no other core may start it. `from` is in SRAM, and both ends stay
    /// valid until the data has arrived.
    #[inline(always)]
    pub unsafe fn send(self, to: RemoteAddress, from: LocalAddress, length: usize) {
        // SAFETY: the channel is idle and this core's, and both ends stay valid.
        unsafe { self.start(to.get(), from.get(), length, Reply::Left) }
    }

    /// Starts fetching `length` bytes, from 1 up to a whole SRAM. Once the channel is idle again
    /// they have arrived.
    ///
    /// # Safety
    /// The channel is idle, and no other core may start it. `to` is in SRAM, and both ends stay
    /// valid until the channel is idle again.
    #[inline(always)]
    pub unsafe fn fetch(self, to: LocalAddress, from: DramAddress, length: usize) {
        // SAFETY: the channel is idle and this core's, and both ends stay valid.
        unsafe { self.start(to.get(), from.get(), length, Reply::Awaited) }
    }

    /// # Safety
    /// As for [`send`](Self::send) or [`fetch`](Self::fetch).
    #[inline(never)]
    unsafe fn start(self, to: usize, from: usize, length: usize, reply: Reply) {
        let mode = if reply == Reply::Awaited { MESSAGE_MODE } else { 0 };
        let descriptor = address_of(&DESCRIPTORS[self as usize]);
        // SAFETY: only this channel uses the descriptor, and it is idle. The copy's ends are valid.
        unsafe {
            describe(descriptor, [to, from, length], mode);
            self.start_on(descriptor);
        }
    }

    /// Starts copying `rows`, which are not empty, as soon as the channel is idle. Where they are
    /// too many or too far apart for one descriptor, it waits for all but the last to be started.
    ///
    /// # Safety
    /// No other core may start the channel. One end is in SRAM, and both stay valid until the data
    /// has arrived.
    #[inline(never)]
    pub unsafe fn start_rows(self, rows: &Rows, reply: Reply) {
        if rows.count == 1 {
            self.drain();
            // SAFETY: the channel is idle and this core's, and both ends stay valid.
            return unsafe { self.start(rows.to.get(), rows.from.get(), rows.bytes, reply) };
        }
        let (mut rest, unit) = (*rows, rows.unit());
        // The unit is 1, 2, 4 or 8.
        let log_size = unit / 2 - unit / 8;
        // After a row's last unit, the outer stride is added in place of the inner one.
        let [to_jump, from_jump] = [rows.to_step, rows.from_step]
            .map(|step| step.wrapping_sub(rows.bytes).wrapping_add(unit));
        let fits = |jump: usize| i16::try_from(jump as isize).is_ok();
        let is_one_copy = fits(to_jump) && fits(from_jump) && u16::try_from(rows.count).is_ok();
        let descriptor = address_of(&DESCRIPTORS[self as usize]);
        while let Some((to, from)) = rest.take_row() {
            let count = if is_one_copy { 1 + core::mem::take(&mut rest.count) } else { 1 };
            let mode = if reply == Reply::Awaited && rest.count == 0 { MESSAGE_MODE } else { 0 };
            let words = [
                ENABLE | MASTER | ((log_size as u32) << SIZE_SHIFT) | mode,
                BYTE_STRIDES << log_size,
                ((count << 16) | (rows.bytes >> log_size)) as u32,
                ((to_jump << 16) | (from_jump & 0xFFFF)) as u32,
                from.get() as u32,
                to.get() as u32,
            ];
            self.drain();
            // SAFETY: those are a descriptor's words in order. Only this channel uses it, and the
            // channel is idle. The copy's ends are valid.
            unsafe {
                for (index, word) in words.into_iter().enumerate() {
                    access::store(descriptor + 4 * index, word);
                }
                ordering_point();
                self.start_on(descriptor);
            }
        }
    }

    /// # Safety
    /// The channel is idle and this core's, and `descriptor` describes a copy with valid ends.
    #[inline(always)]
    pub unsafe fn start_on(self, descriptor: LocalAddress) {
        // SAFETY: the channel is idle and this core's, and the copy's ends are valid.
        unsafe {
            match self {
                Self::Zero => write_special::<{ register::DMA0_CONFIG }>(start_word(descriptor)),
                Self::One => write_special::<{ register::DMA1_CONFIG }>(start_word(descriptor)),
            }
        }
    }
}

/// Has channel 1 of the core at `base` send `length` bytes, from 1 up, and then carry out `next`.
/// `from` and `next` are that core's.
///
/// # Safety
/// The channel is idle, and no other core may start it. `to` has a global base, and the ends of
/// both copies stay valid until the data has arrived.
#[inline(always)]
pub unsafe fn send_from(
    base: Base,
    to: RemoteAddress,
    from: LocalAddress,
    length: usize,
    next: &Descriptor,
) {
    let descriptor = address_of(&DESCRIPTORS[Channel::One as usize]);
    let chain = CHAIN | ((address_of(next).get() as u32) << NEXT_SHIFT);
    // SAFETY: only that channel uses the descriptor, and it is idle. Writes to one core keep their
    // order, so the descriptor is there before the channel starts.
    unsafe {
        describe(base + descriptor, [to.get(), from.get(), length], chain);
        store_last(base + CHANNEL_ONE_CONFIG, start_word(descriptor));
    }
}

/// What starts a channel on `descriptor`, when it is written to the channel's CONFIG.
#[inline(always)]
fn start_word(descriptor: LocalAddress) -> u32 {
    ((descriptor.get() as u32) << NEXT_SHIFT) | START_UP
}

/// Writes the descriptor of a copy in the widest units that its alignments allow.
///
/// # Safety
/// A descriptor that no channel is using lies at `descriptor`.
#[inline(always)]
unsafe fn describe(descriptor: Address<impl Copy>, [to, from, length]: [usize; 3], flags: u32) {
    let in_units = |log_size: u32| {
        let configuration = ENABLE | MASTER | (log_size << SIZE_SHIFT) | flags;
        [configuration, BYTE_STRIDES << log_size, length as u32 >> log_size]
    };
    let misalignment = (to | from | length) as u32 % 8;
    let [configuration, strides, count] = if misalignment == 0 {
        in_units(3)
    } else {
        core::hint::cold_path();
        // The unit is the lowest bit that is set. Half of 1, 2 or 4 is its logarithm.
        let unit = misalignment & misalignment.wrapping_neg();
        in_units(unit / 2)
    };
    // SAFETY: each offset is that of a word of the descriptor. One row needs no outer strides.
    unsafe {
        access::store(descriptor + offset_of!(Descriptor, configuration), configuration);
        access::store(descriptor + offset_of!(Descriptor, inner_strides), strides);
        access::store(descriptor + offset_of!(Descriptor, counts), ONE_ROW | count);
        access::store(descriptor + offset_of!(Descriptor, source), from);
        access::store(descriptor + offset_of!(Descriptor, destination), to);
    }
    ordering_point();
}
