//! Where each PE's memory is, and which of this PE's writes may not have arrived there.
//!
//! The mesh has no fence, and a read can overtake a write. All that it promises is that one core's
//! writes to another arrive in order. So to learn that they have arrived, a PE sends a fresh token
//! after them and reads it back until it sees it.
//!
//! Each PE has a word in the host's table: its base address in the upper half, which never
//! changes, and in the lower half what this PE knows about it. The words of written PEs form a
//! list, so `quiet` visits no others. Programs tend to write the same PEs in every step, so the
//! list stays until a quiet finds a PE in it that has not been written again.

use core::mem::offset_of;

use bytemuck::Pod;
use eshmem_contract::launch;

use super::fixed::{base_at, fixed};
use super::table::{Inbox, own_inbox, table};
use crate::chip::access::{self, ordering_point, poll, store_last};
use crate::chip::address::{Base, LocalAddress, RemoteAddress, address_of};
use crate::chip::copy::{copy, is_doubleword};
use crate::chip::instruction::{load_double, store_double};
use crate::chip::per_core::PerCore;
use crate::transport::pe::Pe;

/// Some write may not have arrived.
pub(super) const WRITTEN: usize = 1 << 0;
/// The program has a direct pointer, so it may have written at any time. Nothing clears this.
pub(super) const PINNED: usize = 1 << 1;
/// An unconfirmed write came after the last atomic, so gaining the PE's atomic guard does not
/// confirm it.
pub(super) const PUT: usize = 1 << 2;
/// The bit that was last sent as a token.
pub(super) const TOKEN: usize = 1 << 3;
/// Shifted down, it says where the next word of the list ends, from the start of the table; or it
/// is [`END_OF_LIST`].
pub(super) const LINK: usize = 0x7FF0;
pub(super) const LINK_SHIFT: u32 = 2;
pub const END_OF_LIST: usize = 0;
/// The word is in the list. Otherwise its link and the marks of writes are clear. A PE's own word
/// has it from the start, and so never joins: local stores need no quiet.
const LISTED: usize = launch::OWN_WORD as usize;

/// With either mark, a read could overtake a write.
const MAY_BE_UNCONFIRMED: usize = WRITTEN | PINNED;
/// With either, even a read under the PE's atomic guard could.
const MAY_PASS_GUARD: usize = PUT | PINNED;

/// What a quiet and an unlock have to see to. One load tells that there is nothing.
#[repr(C, align(8))]
struct Outstanding {
    /// The link to the list's first word.
    list: PerCore<usize>,
    /// How many of the locks that this PE holds have another PE waiting for them.
    successors: PerCore<usize>,
}

static DUTIES: Outstanding =
    Outstanding { list: PerCore::new(END_OF_LIST), successors: PerCore::new(0) };
static ANY_PINNED: PerCore<bool> = PerCore::new(false);

/// This core's global base address, which is unique to it and never 0.
#[inline(always)]
pub fn own_base() -> Base {
    fixed().own_base
}

/// The base that a put or a get adds for `pe`.
#[inline(always)]
pub fn base_of(pe: Pe) -> Base {
    Route::to(pe).fixed_base()
}

/// The base of `pe`'s global addresses, also where `pe` is this one.
#[inline(always)]
pub fn global_base(pe: Pe) -> Base {
    as_global(base_of(pe))
}

/// `base`, unless it is the local one.
#[inline(always)]
pub fn as_global(base: Base) -> Base {
    let own = own_base();
    if base == Base::LOCAL { own } else { base }
}

/// A PE's word in the table, by its address.
#[derive(Clone, Copy, PartialEq)]
pub struct Route(LocalAddress);

impl Route {
    /// It stands for no PE, and is only ever compared.
    pub const NONE: Self = Self(LocalAddress::NULL);

    #[inline(always)]
    pub fn to(pe: Pe) -> Self {
        Self(table() + pe.number() * size_of::<usize>())
    }

    /// # Safety
    /// `offset` is that of a PE's word in the table.
    #[inline(always)]
    pub unsafe fn at_offset(offset: usize) -> Self {
        Self(table() + offset)
    }

    #[inline(always)]
    fn link(self) -> usize {
        self.0.distance_from(Self::at_link(0).0)
    }

    #[inline(always)]
    fn at_link(link: usize) -> Self {
        Self(table().wrapping_sub(size_of::<usize>()) + link)
    }

    /// The compiler would narrow a plain load to a byte, which takes two cycles longer.
    #[inline(always)]
    fn word(self) -> usize {
        // SAFETY: the table has a word for every PE, and no other core writes it.
        unsafe { self.0.pointer::<usize>().read_volatile() }
    }

    /// Writes the lower half of `word`.
    #[inline(always)]
    fn set(self, word: usize) {
        // SAFETY: the table has a word for every PE, and no other core reads or writes it.
        unsafe { self.0.pointer::<u16>().write(word as u16) }
    }

    /// What to add to a local address to reach the PE, for writes that their reader waits for.
    #[inline(always)]
    pub fn base(self) -> Base {
        Base::in_word(self.word())
    }

    /// [`base`](Self::base), for operations that a program may repeat on one PE. The load is
    /// slower, but the optimiser may take it out of loops.
    #[inline(always)]
    pub fn fixed_base(self) -> Base {
        // SAFETY: it is the address of a PE's word.
        unsafe { base_at(self.0) }
    }

    /// The base for a write that `quiet` has to deliver.
    #[inline(always)]
    pub fn for_put(self) -> Base {
        let base = self.fixed_base();
        if self.word() & PUT == 0 {
            core::hint::cold_path();
            self.note_put();
        }
        base
    }

    /// Copies `length` bytes to the PE, which `quiet` has to deliver.
    ///
    /// # Safety
    /// The bytes at `to` may be written in the PE, and those at `from` may be read.
    #[inline(always)]
    pub unsafe fn put(self, to: LocalAddress, from: LocalAddress, length: usize) {
        let there = self.fixed_base() + to;
        let word = if is_doubleword(to, from, length) {
            // The accesses of the put and of the check take turns, so that none stalls.
            // SAFETY: `from` is 8 aligned bytes that may be read.
            let (value, word) = (unsafe { load_double(from) }, self.word());
            // SAFETY: the PE has 8 aligned bytes at `to`.
            unsafe { store_double(there, value) };
            word
        } else {
            // The shortest put is the one that a taken branch would slow the most.
            core::hint::cold_path();
            // SAFETY: the PE has the bytes at `to`, and those at `from` may be read.
            unsafe { copy(there, from, length) };
            self.word()
        };
        if word & PUT == 0 {
            core::hint::cold_path();
            self.note_put();
        }
    }

    /// Has `quiet` deliver a write. It is smaller and slower than [`for_put`](Self::for_put).
    #[inline(never)]
    pub fn note_put(self) {
        let word = self.word();
        let mut marked = word | LISTED | WRITTEN | PUT;
        if word & LISTED == 0 {
            marked |= DUTIES.list.replace(self.link()) << LINK_SHIFT;
        }
        self.set(marked);
    }

    /// Writes one value, which `quiet` has to deliver. The first since a quiet is as quick as any.
    ///
    /// # Safety
    /// The PE has a `T` at `address`, which may be written.
    #[inline(always)]
    pub unsafe fn store<T: Pod>(self, address: LocalAddress, value: T) {
        let word = self.word();
        // SAFETY: the PE has a `T` at this address.
        unsafe { access::store_opaque(self.fixed_base() + address, value) };
        self.set(word | WRITTEN | PUT);
        if word & LISTED == 0 {
            core::hint::cold_path();
            self.note_put();
        }
    }

    /// Reads one number, which this PE's earlier writes have reached. It reads first, and again in
    /// the rare case that they may not have, so that the check waits for nothing.
    ///
    /// # Safety
    /// The PE has a `T` at `address`.
    #[inline(always)]
    pub unsafe fn load<T: Pod>(self, address: LocalAddress) -> T {
        let (there, word) = (self.fixed_base() + address, self.word());
        // SAFETY: the PE has a `T` at this address.
        let read = || unsafe { access::load(there) };
        let mut value = read();
        ordering_point();
        if word & MAY_BE_UNCONFIRMED != 0 {
            core::hint::cold_path();
            self.confirm();
            value = read();
            ordering_point();
        }
        value
    }

    /// Whether reads under the PE's atomic guard see this PE's writes. If the write after them is
    /// `posted`, whether `quiet` will deliver that too.
    #[inline(always)]
    pub fn is_ready_for_guard(self, posted: bool) -> bool {
        let word = self.word();
        if posted {
            word & (MAY_PASS_GUARD | WRITTEN) == WRITTEN
        } else {
            word & MAY_PASS_GUARD == 0
        }
    }

    /// Makes [`is_ready_for_guard`](Self::is_ready_for_guard) hold, unless the PE is pinned.
    #[inline(always)]
    pub fn prepare_for_guard(self, posted: bool) {
        self.confirmed(MAY_PASS_GUARD);
        if posted {
            self.note_put();
            self.set(self.word() ^ PUT);
        }
    }

    /// The base for a read that must see this PE's earlier writes.
    #[inline(always)]
    pub fn for_get(self) -> Base {
        self.confirmed(MAY_BE_UNCONFIRMED)
    }

    /// Whether one of the CPU's writes to the PE may not have arrived.
    #[inline(always)]
    pub fn is_unconfirmed(self) -> bool {
        self.word() & MAY_BE_UNCONFIRMED != 0
    }

    /// The base for writes that the runtime will never hear of.
    pub fn pin(self) -> Base {
        ANY_PINNED.set(true);
        self.set(self.word() | PINNED);
        self.for_put()
    }

    #[inline(always)]
    #[role(Internal)]
    fn confirmed(self, marks: usize) -> Base {
        let base = self.fixed_base();
        if self.word() & marks != 0 {
            core::hint::cold_path();
            self.confirm();
        }
        base
    }

    /// Waits until the CPU's writes to the PE have arrived.
    #[inline(never)]
    #[role(Internal)]
    fn confirm(self) {
        let word = self.word() ^ TOKEN;
        // SAFETY: `await_token` gives a byte in the PE that only this one writes.
        await_token(word, |slot| unsafe { store_last(slot, word as u8) });
        self.set(word & (PINNED | TOKEN | LINK | LISTED));
    }

    /// Has `send` copy a fresh token from a local byte to a remote one, and waits until it can be
    /// read there.
    #[inline(always)]
    pub fn confirm_with(self, send: impl FnOnce(RemoteAddress, LocalAddress)) {
        let word = self.word() ^ TOKEN;
        self.set(word);
        await_token(word, |slot| send(slot, self.0));
    }
}

/// Has `send` write the lowest byte of a PE's `word` to that PE, and waits for its token.
#[inline(always)]
#[role(Internal)]
fn await_token(word: usize, send: impl FnOnce(RemoteAddress)) {
    let slot = Base::in_word(word) + own_inbox() + offset_of!(Inbox, token);
    send(slot);
    // SAFETY: the slot is the token in this PE's inbox there, which no reference borrows. It is
    // the lowest byte of a word, which loads faster.
    unsafe { poll(slot, |seen: usize| (seen ^ word) & TOKEN == 0) };
}

/// The link to the list's first word.
#[inline(always)]
pub fn first_link() -> usize {
    DUTIES.list.get()
}

/// Whether the program has a direct pointer to any PE.
#[inline(always)]
pub fn has_pinned() -> bool {
    ANY_PINNED.get()
}

/// Takes every word out of the list, apart from those that are pinned.
///
/// # Safety
/// The list is not empty.
#[inline(never)]
#[optimize(size)]
pub unsafe extern "C" fn empty_list() {
    let mut link = DUTIES.list.replace(END_OF_LIST);
    loop {
        let route = Route::at_link(link);
        let word = route.word();
        route.set(word & TOKEN);
        if has_pinned() && word & PINNED != 0 {
            route.set(word & (TOKEN | PINNED));
            route.note_put();
        }
        link = (word & LINK) >> LINK_SHIFT;
        if link == END_OF_LIST {
            return;
        }
    }
}

/// The word that counts this PE's locks that another PE waits for.
#[inline(always)]
pub fn count_of_successors() -> LocalAddress {
    address_of(&DUTIES.successors)
}

#[inline(always)]
pub fn forget_successor() {
    DUTIES.successors.update(|count| count.wrapping_sub(1));
}

/// A reading of [`DUTIES`].
#[derive(Clone, Copy)]
pub struct Duties(u64);

impl Duties {
    #[inline(always)]
    pub fn now() -> Self {
        // SAFETY: it is an aligned doubleword of this core's.
        Self(unsafe { access::load(address_of(&DUTIES)) })
    }

    /// Whether no PE needs confirming, and none waits for a lock of this one's.
    #[inline(always)]
    pub fn are_none(self) -> bool {
        self.0 == 0
    }

    /// The link to the list's first word.
    #[inline(always)]
    pub fn first_link(self) -> usize {
        self.0 as usize
    }
}
