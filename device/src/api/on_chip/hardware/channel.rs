//! A DMA channel that the program has taken from the runtime.

use super::descriptor::{Descriptor, Place};
use crate::chip::access::ordering_point;
use crate::chip::address::{Address, Base, LocalAddress, RemoteAddress, address_of};
use crate::chip::dma;
use crate::chip::interrupt::Interrupt;
use crate::chip::per_core::PerCore;
use crate::transport::mesh::channel::{lend, take_back};
use crate::transport::mesh::dram;
use crate::transport::mesh::route::Route;
use crate::transport::{Backend, Transport};

/// The most bytes that one descriptor moves at any alignment.
const LONGEST_COPY: usize = 0xFFF8;

/// Whether the program has each channel. A word loads faster than a `bool`.
static IS_TAKEN: [PerCore<u32>; 2] = [const { PerCore::new(0) }; 2];

/// The right to one of this core's two DMA channels. Dropping it gives the channel back.
///
/// The runtime does without channel 1 meanwhile, which slows other PEs' large gets from this one.
/// It still borrows channel 0 whenever that is idle. So take channel 1 first.
pub struct Channel(dma::Channel);

impl Channel {
    /// Takes channel 0 or 1 once the runtime's transfers are over, unless the program has it.
    #[inline]
    pub fn take(number: usize) -> Option<Self> {
        #[inline(never)]
        fn take_over(channel: dma::Channel) {
            Backend::fence();
            lend(channel);
            IS_TAKEN[channel as usize].set(1);
        }

        let channel = *[dma::Channel::Zero, dma::Channel::One].get(number)?;
        if IS_TAKEN[number].get() != 0 {
            return None;
        }
        core::hint::cold_path();
        take_over(channel);
        Some(Self(channel))
    }

    /// Has the channel carry out `first` and the descriptors that follow it, while the core does
    /// `work`. It starts after this PE's earlier puts, and returns once all its data has arrived.
    #[inline]
    pub fn run<R>(&mut self, first: &Descriptor, work: impl FnOnce() -> R) -> R {
        Backend::quiet();
        // SAFETY: the channel was left idle. Descriptors are made at run time, so they lie in SRAM,
        // and they borrow their cells until `finish` has seen the data arrive.
        unsafe { self.0.start_on(address_of(&first.words)) };
        let result = work();
        self.finish(first);
        result
    }

    /// The interrupt that it raises after an [interrupting](Descriptor::interrupting) descriptor.
    #[inline]
    pub fn interrupt(&self) -> Interrupt {
        match self.0 {
            dma::Channel::Zero => Interrupt::DMA_0,
            dma::Channel::One => Interrupt::DMA_1,
        }
    }

    /// An idle channel has only sent its writes, so a token follows them to each destination.
    #[inline(never)]
    #[role(Wait, Internal, Quiet)]
    fn finish(&mut self, first: &Descriptor) {
        self.0.drain();
        let send = |slot: RemoteAddress, token: LocalAddress, bytes| {
            // SAFETY: the channel is idle, and is awaited while the token lives.
            unsafe { self.0.send(slot, token, bytes) };
            self.0.drain();
        };
        let mut confirmed = Place::Here;
        for descriptor in core::iter::successors(Some(first), |it| it.next) {
            match descriptor.destination {
                place if place == confirmed => {}
                Place::Here => {}
                Place::On(pe) => Route::to(pe).confirm_with(|slot, token| send(slot, token, 1)),
                Place::Dram => dram::confirm_with(|slot, token| {
                    send(Base::LOCAL + slot, address_of(&token), 4)
                }),
            }
            confirmed = descriptor.destination;
        }
        ordering_point();
    }
}

impl Drop for Channel {
    #[inline]
    fn drop(&mut self) {
        IS_TAKEN[self.0 as usize].set(0);
        take_back(self.0);
    }
}

/// A channel as C has it: taken when it is first used, never given back, and checked by nothing.
#[derive(Clone, Copy)]
pub struct RawChannel(dma::Channel);

impl RawChannel {
    /// Channel 0 or 1.
    #[inline(always)]
    pub fn new(is_one: bool) -> Self {
        core::mem::forget(Channel::take(is_one.into()));
        Self(if is_one { dma::Channel::One } else { dma::Channel::Zero })
    }

    /// Waits until it is idle.
    #[inline(always)]
    #[role(Wait)]
    pub fn drain(self) {
        while !self.0.is_idle() {}
    }

    /// Waits until it is idle, and starts it on `descriptor`.
    ///
    /// # Safety
    /// A descriptor lies there, in SRAM. It and its ends stay valid until the data has arrived.
    #[inline(always)]
    pub unsafe fn start(self, descriptor: *const u8) {
        self.drain();
        // SAFETY: the channel is idle and the program's, and the descriptor is valid.
        unsafe { self.0.start_on(address_of(descriptor)) }
    }

    /// Copies between any two addresses. What goes to this core has arrived when it returns, and
    /// anything else has been sent.
    ///
    /// # Safety
    /// Both ends stay valid until the data has arrived.
    #[inline(always)]
    pub unsafe fn copy(self, to: *mut u8, from: *const u8, mut length: usize) {
        let (mut to, mut from) = (address_of(to), address_of(from));
        self.drain();
        while length != 0 {
            let part = length.min(LONGEST_COPY);
            // SAFETY: the channel is idle and the program's, and the part lies within both ends.
            unsafe {
                if to.is_in_sram() {
                    self.0.fetch(to, Address::new(from.get()), part);
                } else {
                    self.0.send(Address::new(to.get()), from, part);
                }
            }
            (to, from, length) = (to + part, from + part, length - part);
            self.drain();
        }
    }
}
