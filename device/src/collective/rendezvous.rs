//! The one protocol under every data collective.
//!
//! The receiver *offers* a buffer to one sender. The sender *accepts* the offer, writes into the
//! buffer and marks it *delivered*; the mark follows the data through the mesh. Each pair of PEs
//! has its own slots, and a receiver waits for each delivery before it offers again. So teams need
//! no state, collectives can run back to back, and buffers need not be symmetric.
//!
//! A sender writes only within what was offered, and only while the receiver waits. Members that
//! disagree may therefore stop or hang, but cannot damage each other's memory. For that, no code
//! of the program's may run while an offer is out.

use core::mem::offset_of;

use crate::access::{self, poll};
use crate::chip::copy::copy;
use crate::delivery::{Inbox, Route, inbox};
use crate::panic::fail;
use crate::{Pe, Team};

const OFFER: usize = offset_of!(Inbox, offer);
const DELIVERED: usize = offset_of!(Inbox, delivered);
/// An offer is its length, above this bit and its address. The bit keeps it from being 0.
const PRESENT: usize = 1 << 15;

/// Bytes in this PE's memory.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub address: usize,
    pub length: usize,
}

impl Bytes {
    pub const NONE: Self = Self { address: 0, length: 0 };

    #[inline(always)]
    pub fn of<T: ?Sized>(value: &T) -> Self {
        Self { address: access::address_of(value), length: size_of_val(value) }
    }

    #[inline(always)]
    pub fn of_mut<T>(value: &mut T) -> Self {
        Self { address: access::address_of(core::ptr::from_mut(value)), length: size_of::<T>() }
    }

    #[inline(always)]
    pub fn of_range<T>((address, count): (usize, usize)) -> Self {
        Self { address, length: count * size_of::<T>() }
    }

    /// The `length` bytes from `offset` on, or as many of them as there are.
    #[inline(always)]
    pub fn part(self, offset: usize, length: usize) -> Self {
        Self { address: self.address + offset, length: length.min(self.length - offset) }
    }
}

/// Another PE, as a partner in a collective.
#[derive(Clone, Copy)]
pub struct Peer {
    /// The slots in this PE that the other writes.
    incoming: usize,
    /// The slots in the other PE that this one writes.
    outgoing: usize,
}

impl Team {
    /// # Safety
    /// `rank` is below the size.
    #[inline]
    pub(super) unsafe fn peer(self, rank: usize) -> Peer {
        // SAFETY: the caller's promise.
        let pe = unsafe { self.member(rank) };
        let outgoing = Route::to(pe).base() + inbox(Pe::me().number());
        Peer { incoming: inbox(pe.number()), outgoing }
    }
}

impl Peer {
    /// # Safety
    /// `buffer` is in SRAM, and may be written until [`await_delivery`](Self::await_delivery).
    #[inline(always)]
    pub unsafe fn offer(self, buffer: Bytes) {
        let offer = buffer.length << 16 | PRESENT | buffer.address & (PRESENT - 1);
        // SAFETY: the slot is this PE's own in the peer.
        unsafe { access::store_last(self.outgoing + OFFER, offer) }
    }

    /// Waits for the peer's offer of `length` bytes, and returns their address from here.
    #[inline(always)]
    #[track_caller]
    pub fn accept(self, length: usize) -> usize {
        // SAFETY: the slot is the runtime's, and the peer leaves it alone until delivery.
        let offer = unsafe {
            let offer: usize = poll(self.incoming + OFFER, |offer| offer != 0);
            access::store(self.incoming + OFFER, 0usize);
            offer
        };
        if offer >> 16 != length {
            mismatch(length, offer >> 16)
        }
        self.outgoing & !(PRESENT - 1) | offer & (PRESENT - 1)
    }

    /// Tells the peer that everything has been written into the buffer it offered.
    #[inline(always)]
    pub fn deliver(self) {
        // SAFETY: the slot is this PE's own in the peer.
        unsafe { access::store_last(self.outgoing + DELIVERED, 1u8) }
    }

    #[inline(always)]
    pub fn await_delivery(self) {
        // SAFETY: the slot is the runtime's, and the peer leaves it alone until the next offer.
        unsafe {
            poll(self.incoming + DELIVERED, |delivered: u8| delivered != 0);
            access::store(self.incoming + DELIVERED, 0u8);
        }
    }

    /// Fills the buffer that the peer offers.
    ///
    /// # Safety
    /// `data` may be read.
    #[inline(never)]
    #[track_caller]
    pub unsafe fn send(self, data: Bytes) {
        let to = self.accept(data.length);
        // SAFETY: the peer offered exactly this many bytes.
        unsafe { copy(to, data.address, data.length) };
        self.deliver();
    }

    /// Has the peer fill `buffer`.
    ///
    /// # Safety
    /// `buffer` is in SRAM and may be written.
    #[inline]
    pub unsafe fn receive(self, buffer: Bytes) {
        // SAFETY: the caller's promise, for as long as this waits.
        unsafe { self.offer(buffer) };
        self.await_delivery();
    }
}

/// Sends and receives at once, so that a ring of PEs that all do so cannot deadlock.
///
/// # Safety
/// As for [`Peer::send`] and [`Peer::receive`].
#[inline(always)]
#[track_caller]
pub unsafe fn shift(send: Option<(Peer, Bytes)>, receive: Option<(Peer, Bytes)>) {
    // SAFETY: the caller's promise; the offer is awaited below.
    unsafe {
        if let Some((from, buffer)) = receive {
            from.offer(buffer);
        }
        if let Some((to, data)) = send {
            to.send(data);
        }
    }
    if let Some((from, _)) = receive {
        from.await_delivery();
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn mismatch(here: usize, there: usize) -> ! {
    fail!(
        "mismatched collective: this PE passes {here} bytes where another passes {there}; every \
         member must call the same collectives in the same order with the same lengths"
    )
}
