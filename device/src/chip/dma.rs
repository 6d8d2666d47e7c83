//! The two DMA channels, which belong to the runtime.
//!
//! Channel 0 is the core's own. Channel 1 goes to whichever core takes it with a TESTSET. Another
//! core does so for a large get: it has the channel write the data to it, which is four times as
//! fast as reading and leaves the owner's program running.

use core::mem::offset_of;
use core::num::NonZeroUsize;
use core::sync::atomic::AtomicU32;

use eshmem_contract::launch::{self, Launch};

use super::{read_special, register, test_and_set, write_special};
use crate::access::{self, address_of};
use crate::delivery::own_base;
use crate::per_core::PerCore;
use crate::session;

const ENABLE: u32 = 1 << 0;
const MASTER: u32 = 1 << 1;
const CHAIN: u32 = 1 << 2;
const START_UP: u32 = 1 << 3;
const SIZE_SHIFT: u32 = 5;
const WORDS: u32 = 2 << SIZE_SHIFT;
/// Keeps a read's channel busy until the last reply is in.
const MESSAGE_MODE: u32 = 1 << 10;
const ONE_ROW: u32 = 1 << 16;
const STATE_MASK: u32 = 0xF;
/// Where other cores find DMA1CONFIG.
const CHANNEL_ONE_CONFIG: usize = 0xF0520;

/// Configuration, inner strides, counts, outer strides, source and destination.
#[repr(C, align(8))]
struct Descriptor([AtomicU32; 6]);

impl Descriptor {
    const fn new(configuration: u32, counts: u32, source: u32) -> Self {
        const fn word(value: u32) -> AtomicU32 {
            AtomicU32::new(value)
        }
        Self([word(configuration), word(0), word(counts), word(0), word(source), word(0)])
    }
}

static DESCRIPTORS: [Descriptor; 2] = [const { Descriptor::new(0, 0, 0) }; 2];

/// Follows the data of a get, and sends a word that is never 0 to the reader's [`ARRIVED`]. Its
/// destination doubles as the word that is tested and set to take channel 1.
static NOTICE: Descriptor = Descriptor::new(
    ENABLE | MASTER | WORDS,
    ONE_ROW | 1,
    launch::ADDRESS + offset_of!(Launch, pe_count) as u32,
);
static ARRIVED: AtomicU32 = AtomicU32::new(0);
/// A word loads faster than a `bool`.
static HAS_CHANNEL_ONE: PerCore<u32> = PerCore::new(0);

#[inline(always)]
fn holder_word() -> usize {
    address_of(&NOTICE.0[5])
}

#[derive(Clone, Copy, PartialEq)]
#[repr(usize)]
pub enum Channel {
    Zero,
    One,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// From this core's SRAM. An idle channel has sent the data, which may not have arrived.
    Outward,
    /// Into this core's SRAM. An idle channel has delivered the data.
    Inward,
}

impl Channel {
    /// Waits for whichever channel is free first. It is the caller's until [`wait`](Self::wait).
    #[inline(always)]
    #[role(Wait)]
    pub fn next_idle() -> Self {
        loop {
            if Self::Zero.is_idle() {
                return Self::Zero;
            }
            if HAS_CHANNEL_ONE.get() == 0 {
                core::hint::cold_path();
                // SAFETY: this is the global address of this core's holder word.
                let holder = unsafe { test_and_set(own_base() + holder_word(), 1) };
                HAS_CHANNEL_ONE.set((holder == 0).into());
            } else if Self::One.is_idle() {
                return Self::One;
            }
        }
    }

    #[inline(always)]
    fn is_idle(self) -> bool {
        let status = match self {
            Self::Zero => read_special::<{ register::DMA0_STATUS }>(),
            Self::One => read_special::<{ register::DMA1_STATUS }>(),
        };
        status & STATE_MASK == 0
    }

    /// Waits until the channel is idle, and keeps it.
    #[inline(never)]
    pub fn drain(self) {
        while !self.is_idle() {}
    }

    /// Waits until this core's transfer on the channel is over, and gives the channel up, unless
    /// `quiet` still needs it to confirm a put.
    #[inline]
    #[role(Wait)]
    pub fn wait(self) {
        if self == Self::Zero || session::is_putting() {
            self.drain();
        } else if HAS_CHANNEL_ONE.replace(0) != 0 {
            self.drain();
            // SAFETY: this core holds the word.
            unsafe { access::store_last(holder_word(), 0u32) };
        }
    }

    /// Starts copying `length` bytes, from 1 up to a whole SRAM.
    ///
    /// # Safety
    /// The channel is the caller's and idle, and both ranges stay fit for the copy until it is
    /// idle again.
    #[inline(never)]
    pub unsafe fn start(self, to: usize, from: usize, length: usize, direction: Direction) {
        let mode = if direction == Direction::Inward { MESSAGE_MODE } else { 0 };
        let descriptor = address_of(&DESCRIPTORS[self as usize]);
        // SAFETY: the descriptor is the channel's, and the caller vouches for the ranges.
        unsafe {
            describe(descriptor, [to, from, length], mode);
            match self {
                Self::Zero => write_special::<{ register::DMA0_CONFIG }>(start_word(descriptor)),
                Self::One => write_special::<{ register::DMA1_CONFIG }>(start_word(descriptor)),
            }
        }
    }
}

/// Copies `length` bytes, from 1 up, into this core's SRAM, and waits for them.
///
/// # Safety
/// `from` may be read, and `to` is in SRAM and may be written.
#[inline(always)]
pub unsafe fn copy_in(to: usize, from: usize, length: usize) {
    // Only a put leaves a channel busy, and asking one takes a slow MOVFS.
    let channel = if session::is_putting() { Channel::next_idle() } else { Channel::Zero };
    // SAFETY: the channel is idle, and is awaited while the caller's ranges are fit.
    unsafe { channel.start(to, from, length, Direction::Inward) };
    channel.wait();
}

/// Channel 1 of another core, while it writes to this one.
#[derive(Clone, Copy)]
#[must_use]
pub struct Borrowed {
    base: NonZeroUsize,
}

impl Borrowed {
    /// Has the core at `base` send `length` bytes, from 1 up, unless its channel is taken.
    ///
    /// # Safety
    /// `to` and `from` are local addresses, here and there, of ranges that stay fit for the copy
    /// until [`finish`](Self::finish). No other `Borrowed` is unfinished.
    #[inline(always)]
    pub unsafe fn start(base: usize, to: usize, from: usize, length: usize) -> Option<Self> {
        let (here, descriptor) = (own_base(), address_of(&DESCRIPTORS[Channel::One as usize]));
        // SAFETY: winning the holder word makes the channel and its descriptors this core's, and
        // the last holder left it idle. Writes to one core keep their order.
        unsafe {
            if test_and_set(base + holder_word(), (here + address_of(&ARRIVED)) as u32) != 0 {
                return None;
            }
            let then_notice = (address_of(&NOTICE) as u32) << 16 | CHAIN;
            describe(base + descriptor, [here + to, from, length], then_notice);
            access::store_last(base + CHANNEL_ONE_CONFIG, start_word(descriptor));
        }
        NonZeroUsize::new(base).map(|base| Self { base })
    }

    /// Waits until the data has arrived, and gives the channel back.
    #[inline(always)]
    #[role(Internal)]
    pub fn finish(self) {
        // SAFETY: both words are the runtime's, and this core holds the second.
        unsafe {
            access::poll(address_of(&ARRIVED), |arrived: u32| arrived != 0);
            access::store(address_of(&ARRIVED), 0u32);
            access::store(self.base.get() + holder_word(), 0u32);
        }
    }
}

#[inline(always)]
fn start_word(descriptor: usize) -> u32 {
    (descriptor as u32) << 16 | START_UP
}

/// Writes the descriptor of a copy in the widest units that its alignments allow.
///
/// # Safety
/// `descriptor` is the address of one that no channel is using.
#[inline(always)]
unsafe fn describe(descriptor: usize, [to, from, length]: [usize; 3], flags: u32) {
    let words = |size: u32| {
        [ENABLE | MASTER | size << SIZE_SHIFT | flags, 0x0001_0001 << size, length as u32 >> size]
    };
    let alignments = (to | from | length) as u32;
    let [configuration, strides, count] = if alignments & 7 == 0 {
        words(3)
    } else {
        core::hint::cold_path();
        words((alignments & alignments.wrapping_neg() & 7) >> 1)
    };
    // SAFETY: the caller's promise. One row needs no outer strides.
    unsafe {
        access::store(descriptor, configuration);
        access::store(descriptor + 4, strides);
        access::store(descriptor + 8, ONE_ROW | count);
        access::store(descriptor + 16, from);
        access::store(descriptor + 20, to);
    }
    access::ordering_point();
}
