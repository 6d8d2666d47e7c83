//! Where each PE's memory is, and which of this PE's writes may not have arrived there.
//!
//! The mesh has no fence, and a read can overtake a write. All that it promises is that one core's
//! writes to another arrive in order. So to learn that they have arrived, a PE sends a fresh token
//! after them and reads it back until it sees it.
//!
//! Each PE has a word in the host's table: its base address in the top 12 bits, and below them
//! what this PE knows about it. One load thus gives both. The words of PEs with unconfirmed
//! writes form a list, so `quiet` visits no others.

use core::cell::Cell;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use eshmem_contract::launch::PE_STATE_SIZE;
use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::access::{address_of, load_fixed, ordering_point, poll, store_last};
use crate::per_core::{Fixed, PerCore};
use crate::{Pe, dram, lock, pe, session};

const BASE: usize = usize::MAX << CORE_ID_SHIFT;
/// Some write may not have arrived.
const WRITTEN: usize = 1 << 0;
/// Such a write came after the last atomic, so gaining the PE's atomic guard does not confirm it.
const PUT: usize = 1 << 1;
/// The address of the next word in the list, or 0 in a word that is not in it.
const LINK: usize = 0x7FFC;
const END_OF_LIST: usize = 4;
const TOKEN_SHIFT: u32 = 16;
/// The program has a direct pointer, so it may have written at any time.
const PINNED: usize = 1 << 17;

static LIST: PerCore<usize> = PerCore::new(END_OF_LIST);
static OWN_BASE: Fixed = Fixed::new();
static ANY_PINNED: PerCore<bool> = PerCore::new(false);
pub static INBOXES: Inboxes = Inboxes { first: Fixed::new(), own: Fixed::new() };
/// The [`Attempt`] that has just failed, while every write to its PE has arrived.
static FAILED_SWAP: PerCore<usize> = PerCore::new(NO_ATTEMPT);
const NO_ATTEMPT: usize = 0;
/// That PE's base, which loads sooner from here than from the table.
static FAILED_BASE: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    pub static mut __eshmem_pe_table: [usize; 0];
}

/// What one other PE writes into this one. An array of them follows the table.
#[repr(C)]
pub struct Inbox {
    /// See `collective::rendezvous`.
    pub offer: u32,
    /// See `collective::rendezvous`.
    pub delivered: u8,
    token: u8,
    /// See `collective::rendezvous`.
    pub share: u16,
}

/// Where the inboxes are. Assembly loads both addresses at once.
#[repr(C, align(8))]
pub struct Inboxes {
    first: Fixed,
    own: Fixed,
}

const _: () = assert!(size_of::<usize>() + size_of::<Inbox>() == PE_STATE_SIZE as usize);

#[inline(always)]
fn table() -> usize {
    address_of(&raw const __eshmem_pe_table)
}

/// The local address of the [`Inbox`] that PE number `writer` writes.
#[inline(always)]
pub fn inbox(writer: usize) -> usize {
    INBOXES.first.get() + writer * size_of::<Inbox>()
}

/// The local address of the [`Inbox`] that this PE writes in every other.
#[inline(always)]
pub fn own_inbox() -> usize {
    INBOXES.own.get()
}

/// The state for each PE. The host finds the start of the heap by it.
pub const BYTES_PER_PE: usize = size_of::<usize>() + size_of::<Inbox>();

/// The first address after the state that grows with the PE count.
#[inline]
pub fn end() -> usize {
    (table() + pe::count() * BYTES_PER_PE + 7) & !7
}

/// Makes this PE reach itself by local addresses, which are faster and keep their order.
#[inline]
pub fn start() {
    OWN_BASE.set(Route::to(Pe::me()).0.replace(0));
    let inboxes = table() + pe::count() * size_of::<usize>();
    INBOXES.first.set(inboxes);
    INBOXES.own.set(inboxes + Pe::me().number() * size_of::<Inbox>());
}

/// This core's global base address, which is unique to it and never 0.
#[inline(always)]
pub fn own_base() -> usize {
    OWN_BASE.get()
}

/// The base of `pe`'s global addresses, also where `pe` is this one.
#[inline(always)]
pub fn global_base(pe: Pe) -> usize {
    as_global(Route::to(pe).base())
}

#[inline(always)]
pub fn as_global(base: usize) -> usize {
    let own = own_base();
    if base == 0 { own } else { base }
}

/// A PE's word in the table.
#[derive(Clone, Copy)]
pub struct Route(&'static Cell<usize>);

impl PartialEq for Route {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self.0, other.0)
    }
}

impl Route {
    #[inline(always)]
    pub fn to(pe: Pe) -> Self {
        // SAFETY: the table has a word for every `Pe`.
        unsafe { Self::at(table() + pe.number() * size_of::<usize>()) }
    }

    /// # Safety
    /// `address` is that of a word in the table, which only this module writes.
    #[inline(always)]
    unsafe fn at(address: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { &*core::ptr::with_exposed_provenance(address) })
    }

    /// The compiler would narrow a plain load to a byte, which takes two cycles longer.
    #[inline(always)]
    fn word(self) -> usize {
        // SAFETY: no other core writes the table.
        unsafe { self.0.as_ptr().read_volatile() }
    }

    /// What to add to a local address to reach the PE, for writes that their reader waits for.
    #[inline(always)]
    pub fn base(self) -> usize {
        // SAFETY: these bits never change after start-up.
        unsafe { load_fixed(address_of(self.0)) & BASE }
    }

    /// The base for a write that `quiet` has to deliver.
    #[inline(always)]
    pub fn for_put(self) -> usize {
        let base = self.base();
        if self.word() & PUT == 0 {
            core::hint::cold_path();
            self.mark(WRITTEN | PUT);
        }
        base
    }

    /// The base for reads under the PE's atomic guard, and then a write that `quiet` has to deliver.
    #[inline(always)]
    pub fn for_guarded_write(self) -> usize {
        #[inline(never)]
        fn prepare(route: Route) {
            route.for_guarded_read();
            route.mark(WRITTEN);
        }

        let base = self.base();
        if (self.word() ^ WRITTEN) & (WRITTEN | PUT) != 0 {
            core::hint::cold_path();
            prepare(self);
        }
        base
    }

    /// The base for a read that must see this PE's earlier writes.
    #[inline(always)]
    pub fn for_get(self) -> usize {
        self.confirmed(WRITTEN)
    }

    /// The base for reads under the PE's atomic guard.
    #[inline(always)]
    pub fn for_guarded_read(self) -> usize {
        self.confirmed(PUT)
    }

    /// The base for writes that the runtime will never hear of.
    pub fn pin(self) -> usize {
        ANY_PINNED.set(true);
        self.0.update(|word| word | PINNED);
        self.for_put()
    }

    #[inline(never)]
    fn mark(self, marks: usize) {
        forget_failed_swap();
        let word = self.0.get();
        if word & LINK != 0 {
            core::hint::cold_path();
            return self.0.set(word | marks);
        }
        self.0.set(word | LIST.replace(address_of(self.0)) | marks);
    }

    #[inline(always)]
    #[role(Internal)]
    fn confirmed(self, mark: usize) -> usize {
        let base = self.base();
        if self.word() & mark != 0 {
            core::hint::cold_path();
            self.confirm();
        }
        base
    }

    /// Waits until the CPU's writes to the PE have arrived.
    #[inline(never)]
    #[role(Internal)]
    pub fn confirm(self) {
        self.confirm_stores();
        if !(ANY_PINNED.get() && self.0.get() & PINNED != 0) {
            self.0.update(|word| word & !(WRITTEN | PUT));
        }
    }

    #[inline(always)]
    #[role(Internal)]
    fn confirm_stores(self) {
        // SAFETY: the slot is this PE's own in the other's inboxes.
        self.confirm_with(|slot, token| unsafe { store_last(slot, token) });
    }

    /// Has `send` write a fresh token to a remote slot, and waits until it can be read there.
    #[inline(always)]
    #[role(Internal)]
    pub fn confirm_with(self, send: impl FnOnce(usize, u8)) {
        let word = self.0.get() ^ 1 << TOKEN_SHIFT;
        self.0.set(word);
        let token = (word >> TOKEN_SHIFT) as u8 & 1;
        let slot = (word & BASE) + own_inbox() + core::mem::offset_of!(Inbox, token);
        send(slot, token);
        // SAFETY: the slot is a byte of the runtime's on that PE.
        unsafe { poll(slot, |seen: u8| seen == token) };
    }
}

/// A compare-and-swap: its PE's word in the table, below a hash of what it asks there. Two that
/// share a hash only cost a read.
#[derive(Clone, Copy)]
pub struct Attempt(usize);

impl Attempt {
    #[inline(always)]
    pub fn new(route: Route, hash: usize) -> Self {
        Self(hash << 16 | address_of(route.0))
    }

    /// The PE's base, if the attempt has just failed and a plain read would be up to date.
    #[inline(always)]
    pub fn base_if_just_failed(self) -> Option<usize> {
        // An atomic load stays here, where it fills the stall of the one before.
        let (failed, base) = (FAILED_SWAP.get(), FAILED_BASE.load(Relaxed));
        (self.0 == failed).then_some(base)
    }

    #[inline(always)]
    pub fn note_failure(self, route: Route) {
        let word = route.0.get();
        FAILED_BASE.store(word & BASE, Relaxed);
        FAILED_SWAP.set(if word & WRITTEN == 0 { self.0 } else { NO_ATTEMPT });
    }
}

/// Notes that a write of this PE's may let the last compare-and-swap succeed.
#[inline(always)]
pub fn forget_failed_swap() {
    FAILED_SWAP.set(NO_ATTEMPT);
}

/// Waits until everything that this PE has sent has arrived.
#[inline(always)]
#[role(Quiet)]
pub fn quiet() {
    lock::note_release();
    quiet_data();
}

/// [`quiet`] for everything but the releases of locks.
#[inline(always)]
#[role(Quiet)]
pub fn quiet_data() {
    ordering_point();
    session::finish_transfers();
    dram::confirm_writes();
    if LIST.get() != END_OF_LIST {
        core::hint::cold_path();
        confirm_listed();
    }
}

/// The list is not empty.
#[inline(never)]
#[role(Internal)]
fn confirm_listed() {
    let mut next = LIST.replace(END_OF_LIST);
    loop {
        // SAFETY: the list holds only words of the table.
        let route = unsafe { Route::at(next) };
        let word = route.0.get();
        next = word & LINK;
        if word & WRITTEN != 0 {
            route.confirm_stores();
        }
        route.0.update(|word| word & !(LINK | WRITTEN | PUT));
        if ANY_PINNED.get() && word & PINNED != 0 {
            route.mark(WRITTEN | PUT);
        }
        if next == END_OF_LIST {
            return;
        }
    }
}
