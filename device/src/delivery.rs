//! Where each PE's memory is, and which of this PE's writes may not have arrived there.
//!
//! The mesh has no fence, and a read can overtake a write. All that it promises is that one core's
//! writes to another arrive in order. So to learn that they have arrived, a PE sends a fresh token
//! after them and reads it back until it sees it.
//!
//! Each PE has a word in the host's table: its base address in the upper half, which never
//! changes, and in the lower half what this PE knows about it. The words of PEs with unconfirmed
//! writes form a list, so `quiet` visits no others.

use core::ptr::with_exposed_provenance_mut;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use eshmem_contract::launch::PE_STATE_SIZE;
use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::access::{address_of, ordering_point, poll, store_last};
use crate::fixed::{self, fixed};
use crate::per_core::PerCore;
use crate::{Pe, dram, lock, pe, session};

const BASE: usize = usize::MAX << CORE_ID_SHIFT;
/// Some write may not have arrived.
const WRITTEN: usize = 1 << 0;
/// Such a write came after the last atomic, so gaining the PE's atomic guard does not confirm it.
const PUT: usize = 1 << 1;
/// The next word's offset plus [`FIRST_LINK`], or 0 in a word that is not in the list.
const LINK: usize = 0x1FFC;
const END_OF_LIST: usize = 4;
const FIRST_LINK: usize = 8;
const TOKEN_SHIFT: u32 = 13;
/// The program has a direct pointer, so it may have written at any time.
const PINNED: usize = 1 << 14;

static LIST: PerCore<usize> = PerCore::new(END_OF_LIST);
static ANY_PINNED: PerCore<bool> = PerCore::new(false);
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

const _: () = assert!(size_of::<usize>() + size_of::<Inbox>() == PE_STATE_SIZE as usize);

#[inline(always)]
fn table() -> usize {
    address_of(&raw const __eshmem_pe_table)
}

/// The local address of the [`Inbox`] that PE number `writer` writes.
#[inline(always)]
pub fn inbox(writer: usize) -> usize {
    fixed().first_inbox + writer * size_of::<Inbox>()
}

/// The local address of the [`Inbox`] that this PE writes in every other.
#[inline(always)]
pub fn own_inbox() -> usize {
    fixed().own_inbox
}

/// The state for each PE. The host finds the start of the heap by it.
pub const BYTES_PER_PE: usize = size_of::<usize>() + size_of::<Inbox>();

/// The first address after the state that grows with the PE count.
#[inline]
pub fn end() -> usize {
    (inbox(pe::count()) + 7) & !7
}

/// This core's global base address, which is unique to it and never 0.
#[inline(always)]
pub fn own_base() -> usize {
    fixed().own_base
}

/// The base of `pe`'s global addresses, also where `pe` is this one.
#[inline(always)]
pub fn global_base(pe: Pe) -> usize {
    as_global(Route::to(pe).fixed_base())
}

#[inline(always)]
pub fn as_global(base: usize) -> usize {
    let own = own_base();
    if base == 0 { own } else { base }
}

/// A PE's word in the table, by its address.
#[derive(Clone, Copy, PartialEq)]
pub struct Route(usize);

impl Route {
    #[inline(always)]
    pub fn to(pe: Pe) -> Self {
        Self(table() + pe.number() * size_of::<usize>())
    }

    /// The compiler would narrow a plain load to a byte, which takes two cycles longer.
    #[inline(always)]
    fn word(self) -> usize {
        // SAFETY: the table has a word for every PE, and no other core writes it.
        unsafe { with_exposed_provenance_mut::<usize>(self.0).read_volatile() }
    }

    /// Writes the lower half of `word`.
    #[inline(always)]
    fn set(self, word: usize) {
        // SAFETY: as in `word`.
        unsafe { with_exposed_provenance_mut::<u16>(self.0).write(word as u16) }
    }

    /// What to add to a local address to reach the PE, for writes that their reader waits for.
    #[inline(always)]
    pub fn base(self) -> usize {
        self.word() & BASE
    }

    /// [`base`](Self::base), for operations that a program may repeat on one PE. The load is
    /// slower, but the optimiser may take it out of loops.
    #[inline(always)]
    pub fn fixed_base(self) -> usize {
        // SAFETY: the offset is that of a PE's word.
        unsafe { fixed::base(self.0 - table()) }
    }

    /// The base for a write that `quiet` has to deliver.
    #[inline(always)]
    pub fn for_put(self) -> usize {
        let base = self.fixed_base();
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

        let base = self.fixed_base();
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
        self.set(self.word() | PINNED);
        self.for_put()
    }

    #[inline(never)]
    fn mark(self, marks: usize) {
        forget_failed_swap();
        let word = self.word();
        if word & LINK != 0 {
            core::hint::cold_path();
            return self.set(word | marks);
        }
        self.set(word | LIST.replace(self.0 - table() + FIRST_LINK) | marks);
    }

    #[inline(always)]
    #[role(Internal)]
    fn confirmed(self, mark: usize) -> usize {
        let base = self.fixed_base();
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
        if !(ANY_PINNED.get() && self.word() & PINNED != 0) {
            self.set(self.word() & !(WRITTEN | PUT));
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
        let word = self.word() ^ 1 << TOKEN_SHIFT;
        self.set(word);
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
        Self(hash << 16 | route.0)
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
        let word = route.word();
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
        let route = Route(table() + next - FIRST_LINK);
        let word = route.word();
        next = word & LINK;
        if word & WRITTEN != 0 {
            route.confirm_stores();
        }
        route.set(route.word() & !(LINK | WRITTEN | PUT));
        if ANY_PINNED.get() && word & PINNED != 0 {
            route.mark(WRITTEN | PUT);
        }
        if next == END_OF_LIST {
            return;
        }
    }
}
