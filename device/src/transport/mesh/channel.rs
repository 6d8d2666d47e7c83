//! Who may use each DMA channel. Both are the runtime's, unless the program has taken one.
//!
//! Channel 0 is the core's own. Channel 1 goes to whichever core takes it with a TESTSET. Another
//! core does so for a large get: it has the channel write the data to it, which is four times as
//! fast as reading and leaves the owner's program running.

use core::mem::offset_of;
use core::num::NonZeroUsize;
use core::sync::atomic::AtomicU32;

use eshmem_contract::launch::{self, Launch};

use super::route::own_base;
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Address, Base, DramAddress, LocalAddress, address_of};
use crate::chip::dma::{Channel, Descriptor, send_from};
use crate::chip::instruction::test_and_set;
use crate::chip::per_core::PerCore;

/// Follows the data of a get, and sends a word that is never 0 to the reader's [`ARRIVED`]. Its
/// destination doubles as the word that is tested and set to take channel 1.
static NOTICE: Descriptor =
    Descriptor::of_word(Address::new(launch::ADDRESS as usize + offset_of!(Launch, pe_count)));
static ARRIVED: AtomicU32 = AtomicU32::new(0);
/// A word loads faster than a `bool`.
static HAS_CHANNEL_ONE: PerCore<u32> = PerCore::new(0);
/// Whether a channel has started a put, or a copy to or from DRAM, that may not have arrived.
pub static IS_PUTTING: PerCore<bool> = PerCore::new(false);
/// Whether the program may have left channel 0 busy.
static PROGRAM_HAS_ZERO: PerCore<bool> = PerCore::new(false);

#[inline(always)]
fn holder_word() -> LocalAddress {
    address_of(&NOTICE.destination)
}

/// Waits for whichever channel is free first. It is the caller's until [`give_back`].
#[inline(always)]
#[role(Wait)]
pub fn next_idle() -> Channel {
    loop {
        if Channel::Zero.is_idle() {
            return Channel::Zero;
        }
        if HAS_CHANNEL_ONE.get() == 0 {
            core::hint::cold_path();
            // SAFETY: the base is global, and the holder word is an atomic.
            let holder = unsafe { test_and_set(own_base() + holder_word(), 1) };
            HAS_CHANNEL_ONE.set((holder == 0).into());
        } else if Channel::One.is_idle() {
            return Channel::One;
        }
    }
}

/// [`next_idle`], for a transfer that is awaited at once.
#[inline(always)]
pub fn idle_channel() -> Channel {
    // Nothing else leaves a channel busy, and asking one takes a slow MOVFS.
    if IS_PUTTING.get() || PROGRAM_HAS_ZERO.get() { next_idle() } else { Channel::Zero }
}

/// Waits until this core's transfer on the channel is over, and gives the channel up, unless
/// `quiet` still needs it to confirm a put.
#[inline]
#[role(Wait)]
pub fn give_back(channel: Channel) {
    if channel == Channel::Zero || IS_PUTTING.get() {
        channel.drain();
    } else {
        give_back_channel_one();
    }
}

/// If this core has channel 1, waits until it is idle and gives it up.
#[inline(always)]
#[role(Wait)]
pub fn give_back_channel_one() {
    if HAS_CHANNEL_ONE.replace(0) != 0 {
        Channel::One.drain();
        // SAFETY: the holder word is an atomic.
        unsafe { store_last(holder_word(), 0u32) };
    }
}

/// Hands a channel to the program, once any other core has finished with it. None of this core's
/// own transfers is under way.
#[inline(always)]
#[role(Wait)]
pub fn lend(channel: Channel) {
    match channel {
        Channel::Zero => PROGRAM_HAS_ZERO.set(true),
        // SAFETY: the base is global, and the holder word is an atomic.
        Channel::One => while unsafe { test_and_set(own_base() + holder_word(), 1) } != 0 {},
    }
}

/// Undoes [`lend`]. None of the program's transfers is under way.
#[inline(always)]
pub fn take_back(channel: Channel) {
    match channel {
        Channel::Zero => PROGRAM_HAS_ZERO.set(false),
        // SAFETY: the holder word is an atomic.
        Channel::One => unsafe { store_last(holder_word(), 0u32) },
    }
}

/// Copies `length` bytes, from 1 up, into this core's SRAM, and waits for them.
///
/// # Safety
/// Both ends are valid, and `to` is in SRAM.
#[inline(always)]
pub unsafe fn copy_in(to: LocalAddress, from: DramAddress, length: usize) {
    let channel = idle_channel();
    // SAFETY: the channel is idle and this core's, and the next line waits for it.
    unsafe { channel.fetch(to, from, length) };
    give_back(channel);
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
    /// `base` is another core's. `to` is in this core's SRAM and `from` in that one's, and both
    /// stay valid until [`finish`](Self::finish). No other `Borrowed` is unfinished.
    #[inline(always)]
    pub unsafe fn start(
        base: Base,
        to: LocalAddress,
        from: LocalAddress,
        length: usize,
    ) -> Option<Self> {
        let here = own_base();
        let arrived = (here + address_of(&ARRIVED)).get() as u32;
        // SAFETY: both bases are global. Winning the holder word makes the channel this core's, and
        // aims the notice at `ARRIVED`. The last holder left the channel idle.
        unsafe {
            if test_and_set(base + holder_word(), arrived) != 0 {
                return None;
            }
            send_from(base, here + to, from, length, &NOTICE);
        }
        NonZeroUsize::new(base.get()).map(|base| Self { base })
    }

    /// Waits until the data has arrived, and gives the channel back.
    #[inline(always)]
    #[role(Internal)]
    pub fn finish(self) {
        // SAFETY: both words are atomics, which every PE has at these addresses.
        unsafe {
            poll(address_of(&ARRIVED), |arrived: u32| arrived != 0);
            access::store(address_of(&ARRIVED), 0u32);
            access::store(Base::new(self.base.get()) + holder_word(), 0u32);
        }
    }
}
