//! The one protocol under every data collective but the smallest reductions.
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

use crate::access::{self, copy_bytes, poll};
use crate::delivery::{Inbox, Route, inbox, own_inbox};
use crate::panic::fail;
use crate::team::Members;
use crate::{Pe, Team};

const OFFER: usize = offset_of!(Inbox, offer);
const DELIVERED: usize = offset_of!(Inbox, delivered);
const SHARE: usize = offset_of!(Inbox, share);
/// The delivery mark of a whole buffer. A lower one counts the parts that have arrived.
const ALL: u8 = u8::MAX;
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

    #[inline(always)]
    pub fn as_offer(self) -> usize {
        self.length << 16 | PRESENT | self.address & 0xFFFF
    }

    /// Cuts off the first `length` bytes, or as many of them as there are.
    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Self {
        let first = self.part(0, length);
        *self = Self { address: self.address + first.length, length: self.length - first.length };
        first
    }
}

/// Another PE, as a partner in a collective.
#[derive(Clone, Copy)]
pub struct Peer {
    base: usize,
    /// The slots in this PE that the other writes.
    incoming: usize,
    /// The slots in the other PE that this one writes.
    outgoing: usize,
}

/// A team's members as partners. It holds what every partner needs, so that loops load it once.
#[derive(Clone, Copy)]
pub struct Peers {
    members: Members,
    inboxes: usize,
    own_inbox: usize,
}

impl Members {
    #[inline(always)]
    pub(super) fn peers(self) -> Peers {
        Peers { members: self, inboxes: inbox(0), own_inbox: own_inbox() }
    }
}

impl Peers {
    /// # Safety
    /// `rank` is below the team's size.
    #[inline(always)]
    pub unsafe fn at(self, rank: usize) -> Peer {
        // SAFETY: the caller's promise.
        let pe = unsafe { self.members.member(rank) };
        let base = Route::to(pe).base();
        let incoming = self.inboxes + pe.number() * size_of::<Inbox>();
        Peer { base, incoming, outgoing: base + self.own_inbox }
    }
}

impl Peer {
    #[inline(always)]
    pub fn new(pe: Pe) -> Self {
        // SAFETY: a PE's number is its rank in the world.
        unsafe { Team::world().parts().0.peers().at(pe.number()) }
    }

    /// # Safety
    /// `buffer` is in SRAM, and may be written until [`await_delivery`](Self::await_delivery).
    #[inline(always)]
    pub unsafe fn offer(self, buffer: Bytes) {
        // SAFETY: the slot is this PE's own in the peer.
        unsafe { access::store_last(self.outgoing + OFFER, buffer.as_offer()) }
    }

    /// Waits for the peer's offer of `length` bytes, and returns their address from here.
    #[inline(always)]
    #[track_caller]
    pub fn accept(self, length: usize) -> usize {
        self.accept_for::<u8>(length)
    }

    /// [`accept`](Self::accept), for bytes that will be stored as whole `T`s. A peer that passes
    /// another type may offer the right length at an address that does not suit those stores.
    #[inline(always)]
    #[track_caller]
    pub fn accept_for<T>(self, length: usize) -> usize {
        // SAFETY: the slot is the runtime's, and the peer leaves it alone until delivery.
        let offer = unsafe {
            let offer = poll(self.incoming + OFFER, |offer: usize| offer != 0);
            access::store(self.incoming + OFFER, 0usize);
            offer
        };
        let address = offer ^ (length << 16 | PRESENT);
        if address >= PRESENT || !address.is_multiple_of(align_of::<T>().min(8)) {
            mismatch(length, offer >> 16)
        }
        self.base | address
    }

    /// Tells the peer a number of bytes, or that there are more than SRAM holds. This PE accepts
    /// an offer of the peer's before it does so again.
    #[inline(always)]
    pub fn announce(self, bytes: usize) {
        // SAFETY: the slot is this PE's own in the peer.
        unsafe { access::store(self.outgoing + SHARE, bytes.min(PRESENT) as u16 + 1) }
    }

    #[inline(always)]
    pub fn announced(self) -> usize {
        // SAFETY: the slot is the runtime's, and the peer leaves it alone until this PE offers.
        unsafe {
            let share = poll(self.incoming + SHARE, |share: u16| share != 0);
            access::store(self.incoming + SHARE, 0u16);
            usize::from(share) - 1
        }
    }

    /// Tells the peer that the first `parts` of its buffer, fewer than 128, have been written.
    #[inline(always)]
    pub fn deliver_parts(self, parts: usize) {
        // SAFETY: the slot is this PE's own in the peer.
        unsafe { access::store_last(self.outgoing + DELIVERED, parts as u8) }
    }

    #[inline(always)]
    #[role(Wait)]
    pub fn await_parts(self, parts: usize) {
        // SAFETY: the slot is the runtime's.
        unsafe { poll(self.incoming + DELIVERED, |mark: u8| usize::from(mark) >= parts) };
    }

    /// Tells the peer that everything has been written into the buffer it offered.
    #[inline(always)]
    pub fn deliver(self) {
        self.deliver_parts(ALL.into());
    }

    #[inline(always)]
    #[role(Wait)]
    pub fn await_delivery(self) {
        // SAFETY: the slot is the runtime's, and the peer leaves it alone until the next offer.
        unsafe {
            // A word loads faster than a byte, and only `ALL` has the top bit of its low one.
            poll(self.incoming + DELIVERED, |word: u32| word & 0x80 != 0);
            access::store(self.incoming + DELIVERED, 0u8);
        }
    }

    /// Fills the buffer that the peer offers.
    ///
    /// # Safety
    /// `data` may be read.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn send(self, data: Bytes) {
        let to = self.accept(data.length);
        // SAFETY: the peer offered exactly this many bytes.
        unsafe { copy_bytes(to, data.address, data.length) };
        self.deliver();
    }

    /// Has the peer fill `buffer`.
    ///
    /// # Safety
    /// `buffer` is in SRAM and may be written.
    #[inline(always)]
    pub unsafe fn receive(self, buffer: Bytes) {
        // SAFETY: the caller's promise, for as long as this waits.
        unsafe { self.offer(buffer) };
        self.await_delivery();
    }
}

/// Sends `data` to `partner`, which fills `buffer` at the same time.
///
/// # Safety
/// As for [`Peer::send`] and [`Peer::receive`].
#[inline(never)]
#[track_caller]
pub unsafe fn exchange(partner: Pe, data: Bytes, buffer: Bytes) {
    let partner = Peer::new(partner);
    // SAFETY: the caller's promise.
    unsafe { shift(Some((partner, data)), Some((partner, buffer))) }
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
pub fn mismatch(here: usize, there: usize) -> ! {
    fail!(
        "mismatched collective: this PE passes {here} bytes where another passes {there}; every \
         member must call the same collectives in the same order with the same lengths and types"
    )
}
