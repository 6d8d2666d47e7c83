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

use super::bytes::Bytes;
use crate::algorithm::ranks::Members;
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Base, LocalAddress, RemoteAddress};
use crate::chip::copy::{copy, copy_bytes};
use crate::chip::panic::fail;
use crate::transport::mesh::route::Route;
use crate::transport::mesh::table::{Inbox, inbox, own_inbox};
use crate::transport::pe::Pe;

const OFFER: usize = offset_of!(Inbox, offer);
const DELIVERED: usize = offset_of!(Inbox, delivered);
const SHARE: usize = offset_of!(Inbox, share);
/// The delivery mark of a whole buffer. A lower one counts the parts that have arrived.
const ALL: u8 = u8::MAX;
/// An offer is its length, above this bit and its address. The bit keeps it from being 0.
const PRESENT: usize = 1 << 15;
pub const LENGTH_SHIFT: u32 = 16;
const ADDRESS_MASK: usize = (1 << LENGTH_SHIFT) - 1;
/// Of all delivery marks, only [`ALL`] has this bit.
const ALL_BIT: u32 = 0x8000;

#[inline(always)]
pub fn offer_of(buffer: Bytes) -> usize {
    (buffer.length << LENGTH_SHIFT) | PRESENT | (buffer.address.get() & ADDRESS_MASK)
}

/// Another PE, as a partner in a collective.
#[derive(Clone, Copy)]
pub struct Peer {
    base: Base,
    /// The slots in this PE that the other writes.
    incoming: LocalAddress,
    /// The slots in the other PE that this one writes.
    outgoing: RemoteAddress,
}

/// A team's members as partners. It holds what every partner needs, so that loops load it once.
#[derive(Clone, Copy)]
pub struct Peers {
    members: Members,
    inboxes: LocalAddress,
    own_inbox: LocalAddress,
}

impl Peers {
    #[inline(always)]
    pub fn of(members: Members) -> Self {
        Self { members, inboxes: inbox(0), own_inbox: own_inbox() }
    }

    /// # Safety
    /// `rank` is below the team's size.
    #[inline(always)]
    pub unsafe fn at(self, rank: usize) -> Peer {
        // SAFETY: the rank is below the team's size.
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
        unsafe { Peers::of(Members::ALL).at(pe.number()) }
    }

    /// # Safety
    /// `buffer` is in SRAM, and may be written until [`await_delivery`](Self::await_delivery).
    #[inline(always)]
    pub unsafe fn offer(self, buffer: Bytes) {
        // SAFETY: the slot is a field of this PE's inbox in the peer, which only this PE fills.
        unsafe { store_last(self.outgoing + OFFER, offer_of(buffer)) }
    }

    /// Waits for the peer's offer of `length` bytes, and returns their address from here.
    #[inline(always)]
    #[track_caller]
    pub fn accept(self, length: usize) -> RemoteAddress {
        self.accept_for::<u8>(length)
    }

    /// [`accept`](Self::accept), for bytes that will be stored as whole `T`s. A peer that passes
    /// another type may offer the right length at an address that does not suit those stores.
    #[inline(always)]
    #[track_caller]
    pub fn accept_for<T>(self, length: usize) -> RemoteAddress {
        // SAFETY: the slot is a field of the peer's inbox here. The peer leaves it alone until
        // delivery.
        let offer = unsafe {
            let offer = poll(self.incoming + OFFER, |offer: usize| offer != 0);
            access::store(self.incoming + OFFER, 0usize);
            offer
        };
        // Only the address is left, unless the lengths differ.
        let address = offer ^ ((length << LENGTH_SHIFT) | PRESENT);
        if address >= PRESENT || !address.is_multiple_of(align_of::<T>().min(8)) {
            mismatch(length, offer >> LENGTH_SHIFT)
        }
        RemoteAddress::new(self.base.get() | address)
    }

    /// Tells the peer a number of bytes, or that there are more than SRAM holds. This PE accepts
    /// an offer of the peer's before it does so again.
    #[inline(always)]
    pub fn announce(self, bytes: usize) {
        // SAFETY: the slot is a field of this PE's inbox in the peer, which only this PE fills.
        unsafe { access::store(self.outgoing + SHARE, bytes.min(PRESENT) as u16 + 1) }
    }

    #[inline(always)]
    pub fn announced(self) -> usize {
        // SAFETY: the slot is a field of the peer's inbox here. The peer leaves it alone until an
        // offer.
        unsafe {
            // A word loads faster than a half. The share is its upper one.
            let word = poll(self.incoming + (SHARE - 2), |word: usize| word >> 16 != 0);
            access::store(self.incoming + SHARE, 0u16);
            (word >> 16) - 1
        }
    }

    /// Tells the peer that the first `parts` of its buffer, fewer than 128, have been written.
    #[inline(always)]
    pub fn deliver_parts(self, parts: usize) {
        // SAFETY: the slot is a field of this PE's inbox in the peer, which only this PE fills.
        unsafe { store_last(self.outgoing + DELIVERED, parts as u8) }
    }

    #[inline(always)]
    #[role(Wait)]
    pub fn await_parts(self, parts: usize) {
        // SAFETY: the slot is a field of the peer's inbox here.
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
        // SAFETY: the slot is a field of the peer's inbox here. The peer leaves it alone until an
        // offer.
        unsafe {
            // A word loads faster than a byte. The mark is its second.
            poll(self.incoming + (DELIVERED - 1), |word: u32| word & ALL_BIT != 0);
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
        // SAFETY: `data` may be read, and the peer offered exactly this many bytes.
        unsafe { copy_bytes(to, data.address, data.length) };
        self.deliver();
    }

    /// Has the peer fill `buffer`.
    ///
    /// # Safety
    /// `buffer` is in SRAM and may be written.
    #[inline(always)]
    pub unsafe fn receive(self, buffer: Bytes) {
        // SAFETY: `buffer` is in SRAM, and may be written until the next line has waited.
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
    // SAFETY: `data` may be read, and the partner offers as many bytes. `buffer` is in SRAM, and
    // its delivery is awaited.
    unsafe {
        partner.offer(buffer);
        copy(partner.accept(data.length), data.address, data.length);
    }
    partner.deliver();
    partner.await_delivery();
}

/// Sends and receives at once, so that a ring of PEs that all do so cannot deadlock.
///
/// # Safety
/// As for [`Peer::send`] and [`Peer::receive`].
#[inline(always)]
#[track_caller]
pub unsafe fn shift(send: Option<(Peer, Bytes)>, receive: Option<(Peer, Bytes)>) {
    // SAFETY: the data may be read. The buffer is in SRAM, and its delivery is awaited below.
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
