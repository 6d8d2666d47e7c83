//! Packets between PEs.
//!
//! A sender fills a *slot*, and then sets its *flag* in the receiver to the packet's kind. The
//! receiver reads the slot, clears the flag, and clears the sender's *busy* mark for that slot.
//! Every wait is thus a poll of local memory, and one PE's packets reach another in order.
//!
//! With up to 16 PEs, each sender has a slot in each receiver. With more there is no room for
//! that, so the slots lie in the sender, receivers share them, and read them across the mesh.

use core::cell::UnsafeCell;

use crate::chip::access::{self, ordering_point, store_last};
use crate::chip::address::{Base, LocalAddress, RemoteAddress, address_of};
use crate::chip::per_core::PerCore;
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

pub const SLOTS: usize = 16;
const SLOT_BYTES: usize = 64;
/// A slot starts with an envelope.
pub const HEADER: usize = 8;
/// The bytes of data that fit a slot.
pub const PAYLOAD: usize = SLOT_BYTES - HEADER;
/// The flags of more PEs than this take the room of some slots.
const ROOMY_PES: usize = 64;
const AREA_BYTES: usize = ROOMY_PES + SLOTS * SLOT_BYTES;

/// In a flag: the packet is to be looked at. One for which the receiver has no memory is *parked*
/// by clearing this, and passed over for now.
pub const FRESH: usize = 0x80;
const FRESH_FLAGS: u32 = 0x8080_8080;

#[repr(C, align(8))]
struct Memory {
    busy: [u8; SLOTS],
    /// The flags from its start up, and the slots from its end down.
    area: [u8; AREA_BYTES],
}

struct LinkMemory(UnsafeCell<Memory>);

// SAFETY: every access is atomic or opaque.
unsafe impl Sync for LinkMemory {}

static MEMORY: LinkMemory =
    LinkMemory(UnsafeCell::new(Memory { busy: [0; SLOTS], area: [0; AREA_BYTES] }));
static ANY_PARKED: PerCore<bool> = PerCore::new(false);

#[inline(always)]
fn busy(slot: usize) -> LocalAddress {
    address_of(MEMORY.0.get()) + slot
}

#[inline(always)]
fn flag(sender: usize) -> LocalAddress {
    address_of(MEMORY.0.get()) + SLOTS + sender
}

#[inline(always)]
fn slot_address(slot: usize) -> LocalAddress {
    flag(AREA_BYTES - SLOT_BYTES).wrapping_sub(slot * SLOT_BYTES)
}

/// Whether the slots lie in the receivers.
#[inline(always)]
pub fn is_small_mesh() -> bool {
    pe_count() <= SLOTS
}

/// The number of the slot in which packets go to `receiver`.
#[inline(always)]
pub fn slot_for(receiver: Pe) -> usize {
    match pe_count() {
        ..=ROOMY_PES => receiver.number() % SLOTS,
        count if count <= AREA_BYTES - SLOTS / 2 * SLOT_BYTES => receiver.number() % (SLOTS / 2),
        _ => 0,
    }
}

#[inline(always)]
pub fn is_free(slot: usize) -> bool {
    // SAFETY: the index is below `SLOTS`, so this is a busy mark.
    unsafe { access::load::<u8>(busy(slot % SLOTS)) == 0 }
}

/// Where this PE writes its packets for the PE at `base`, which go in `slot`.
#[inline(always)]
fn outgoing(in_receiver: bool, base: Base, slot: usize) -> RemoteAddress {
    if in_receiver {
        base + slot_address(my_pe().number())
    } else {
        Base::LOCAL + slot_address(slot)
    }
}

/// Sends a packet of `kind`, which is above [`FRESH`] and which `fill` writes at an address.
///
/// # Safety
/// `slot` is the one for `receiver`, and is free.
#[inline(always)]
pub unsafe fn post(receiver: Pe, slot: usize, kind: usize, fill: impl FnOnce(RemoteAddress)) {
    // SAFETY: the slot is the receiver's and is free, and the first argument is true to the mesh.
    unsafe { post_where(is_small_mesh(), receiver, slot, kind, fill) }
}

/// # Safety
/// As for [`post`], and the mesh is small.
#[inline(always)]
pub unsafe fn post_on_small_mesh(receiver: Pe, kind: usize, fill: impl FnOnce(RemoteAddress)) {
    // SAFETY: on a small mesh the slot has the receiver's number, and it is free.
    unsafe { post_where(true, receiver, receiver.number(), kind, fill) }
}

/// # Safety
/// As for [`post`], and `in_receiver` says whether the mesh is small.
#[inline(always)]
unsafe fn post_where(
    in_receiver: bool,
    receiver: Pe,
    slot: usize,
    kind: usize,
    fill: impl FnOnce(RemoteAddress),
) {
    let (base, me) = (Route::to(receiver).base(), my_pe().number());
    ordering_point();
    fill(outgoing(in_receiver, base, slot));
    // SAFETY: the slot is free, so nobody else writes its mark or this PE's flag in the receiver.
    unsafe {
        access::store(busy(slot), 1u8);
        store_last(base + flag(me), kind as u8);
    }
}

/// The kind of the packet from `sender`, which is below [`FRESH`] if none is to be looked at.
#[inline(always)]
pub fn kind_from(sender: Pe) -> usize {
    // SAFETY: there is a flag for every PE.
    let mut kind = usize::from(unsafe { access::load::<u8>(flag(sender.number())) });
    // SAFETY: the assembly is empty. Without it the byte is extended twice, first with its sign.
    unsafe { core::arch::asm!("/* {} */", inout(reg) kind, options(pure, nomem, nostack)) };
    ordering_point();
    kind
}

/// Where this PE's packet to `receiver` lies, if there is one of this `kind` that has arrived and is
/// not yet released.
#[inline(always)]
pub fn unreleased(receiver: Pe, kind: usize) -> Option<RemoteAddress> {
    let (base, me) = (Route::to(receiver).base(), my_pe().number());
    // SAFETY: every PE has a flag for this one.
    let flag = usize::from(unsafe { access::load::<u8>(base + flag(me)) });
    (flag | FRESH == kind).then(|| outgoing(is_small_mesh(), base, slot_for(receiver)))
}

/// A packet that has arrived.
#[derive(Clone, Copy)]
pub struct Packet {
    pub sender: Pe,
    /// Where it can be read.
    pub address: RemoteAddress,
    /// The sender's busy mark.
    mark: RemoteAddress,
}

impl Packet {
    #[inline(always)]
    pub fn from(sender: Pe) -> Self {
        if is_small_mesh() {
            return Self::on_small_mesh(sender);
        }
        let (base, slot) = (Route::to(sender).base(), slot_for(my_pe()));
        Self { sender, address: base + slot_address(slot), mark: base + busy(slot) }
    }

    #[inline(always)]
    pub fn on_small_mesh(sender: Pe) -> Self {
        let mark = Route::to(sender).base() + busy(my_pe().number());
        Self { sender, address: Base::LOCAL + slot_address(sender.number()), mark }
    }

    /// Gives the slot back to the sender.
    ///
    /// # Safety
    /// The packet has arrived, and is not used again.
    #[inline(always)]
    pub unsafe fn release(self) {
        // SAFETY: the sender leaves the flag alone until it sees the mark cleared.
        unsafe {
            store_last(flag(self.sender.number()), 0u8);
            store_last(self.mark, 0u8);
        }
    }

    /// Leaves the packet where it is, and hides it until [`unpark`].
    pub fn park(self, kind: usize) {
        ANY_PARKED.set(true);
        // SAFETY: the sender leaves the flag alone until the packet is released.
        unsafe { access::store(flag(self.sender.number()), (kind - FRESH) as u8) }
    }
}

/// Whether a message has been left in its slot for want of memory.
#[inline(always)]
pub fn any_parked() -> bool {
    ANY_PARKED.get()
}

#[inline(always)]
pub fn unpark() {
    #[cold]
    #[inline(never)]
    fn unpark_all() {
        ANY_PARKED.set(false);
        for address in (flag(0).get()..flag(pe_count()).get()).map(LocalAddress::new) {
            // SAFETY: there is a flag for every PE, and a parked packet's is this PE's to write.
            unsafe {
                let kind = access::load::<u8>(address);
                let is_parked = (1..FRESH as u8).contains(&kind);
                if is_parked {
                    access::store(address, kind | FRESH as u8);
                }
            }
        }
    }

    if any_parked() {
        unpark_all();
    }
}

/// Whether a packet waits from one of the first 16 PEs.
#[inline(always)]
pub fn has_packet_on_small_mesh() -> bool {
    // SAFETY: the area starts on an 8-byte boundary, with room for at least 16 flags.
    let flags = unsafe { access::load::<u64>(flag(0)) | access::load::<u64>(flag(8)) };
    (flags as u32 | (flags >> 32) as u32) & FRESH_FLAGS != 0
}

/// The first PE from number `first` on whose packet waits.
#[inline(always)]
pub fn next_sender(mut first: usize) -> Option<Pe> {
    while first < pe_count() {
        // SAFETY: the word is aligned and lies among the flags, and any beyond the last PE's are 0.
        let four = unsafe { access::load::<u32>(flag(first / 4 * 4)) };
        let flags = four >> (first % 4 * 8);
        if flags as usize & FRESH != 0 {
            // SAFETY: it is below the count.
            return Some(unsafe { Pe::new_unchecked(first) });
        }
        let last_in_word = first | 3;
        let last_seen = if flags == 0 { last_in_word } else { first };
        first = last_seen + 1;
    }
    None
}
