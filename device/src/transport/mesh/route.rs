//! Where each PE's memory is, and which of this PE's writes may not have arrived there.
//!
//! The mesh has no fence, and a read can overtake a write. All that it promises is that one core's
//! writes to another arrive in order. So to learn that they have arrived, a PE sends a fresh token
//! after them and reads it back until it sees it.
//!
//! Each PE has a word in the host's table: its base address in the upper half, which never
//! changes, and in the lower half what this PE knows about it. The words of PEs with unconfirmed
//! writes form a list, so `quiet` visits no others.

use core::mem::offset_of;

use super::failed_compare_swap;
use super::fixed::{base_at, fixed};
use super::table::{Inbox, own_inbox, table};
use crate::chip::access::{poll, store_last};
use crate::chip::address::{Base, LocalAddress, RemoteAddress};
use crate::chip::per_core::PerCore;
use crate::transport::pe::Pe;

/// Some write may not have arrived.
const WRITTEN: usize = 1 << 0;
/// Such a write came after the last atomic, so gaining the PE's atomic guard does not confirm it.
const PUT: usize = 1 << 1;
/// The offset of the next word in the list, or [`END_OF_LIST`].
const LINK: usize = 0x1FFC;
/// No offset has this bit, since there are at most 1,024 PEs.
const END_OF_LIST: usize = 1 << 12;
/// The bit that was last sent as a token.
const TOKEN: usize = 1 << 13;
/// The program has a direct pointer, so it may have written at any time.
const PINNED: usize = 1 << 14;
/// The word is in the list. Otherwise its link and the marks of writes are clear.
const LISTED: usize = 1 << 15;

static LIST: PerCore<usize> = PerCore::new(END_OF_LIST);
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

    #[inline(always)]
    pub fn address(self) -> LocalAddress {
        self.0
    }

    /// Where the word lies in the table.
    #[inline(always)]
    fn offset(self) -> usize {
        self.0.distance_from(table())
    }

    /// The base, and whether all of this PE's writes have arrived there.
    #[inline(always)]
    pub fn state(self) -> (Base, bool) {
        let word = self.word();
        (Base::in_word(word), word & WRITTEN == 0)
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
        // SAFETY: the offset is that of a PE's word.
        unsafe { base_at(self.offset()) }
    }

    /// The base for a write that `quiet` has to deliver.
    #[inline(always)]
    pub fn for_put(self) -> Base {
        let base = self.fixed_base();
        if self.word() & PUT == 0 {
            core::hint::cold_path();
            self.mark(WRITTEN | PUT);
        }
        base
    }

    /// The base for reads under the PE's atomic guard, and then a write that `quiet` has to
    /// deliver.
    #[inline(always)]
    pub fn for_guarded_write(self) -> Base {
        #[inline(never)]
        fn prepare(route: Route) {
            route.for_guarded_read();
            route.mark(WRITTEN);
        }

        let base = self.fixed_base();
        // Only `WRITTEN` must be set. Flipping it lets one test of the word tell.
        let wrong_marks = (self.word() ^ WRITTEN) & (WRITTEN | PUT);
        if wrong_marks != 0 {
            core::hint::cold_path();
            prepare(self);
        }
        base
    }

    /// The base for a read that must see this PE's earlier writes.
    #[inline(always)]
    pub fn for_get(self) -> Base {
        self.confirmed(WRITTEN)
    }

    /// The base for reads under the PE's atomic guard.
    #[inline(always)]
    pub fn for_guarded_read(self) -> Base {
        self.confirmed(PUT)
    }

    /// The base for writes that the runtime will never hear of.
    pub fn pin(self) -> Base {
        ANY_PINNED.set(true);
        self.set(self.word() | PINNED);
        self.for_put()
    }

    #[inline(never)]
    fn mark(self, marks: usize) {
        failed_compare_swap::forget();
        let word = self.word();
        let mut marked = word | LISTED | marks;
        if word & LISTED == 0 {
            marked |= LIST.replace(self.offset());
        } else {
            core::hint::cold_path();
        }
        self.set(marked);
    }

    #[inline(always)]
    #[role(Internal)]
    fn confirmed(self, mark: usize) -> Base {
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
    fn confirm(self) {
        let word = self.word() ^ TOKEN;
        let is_pinned = ANY_PINNED.get() && word & PINNED != 0;
        self.set(if is_pinned { word } else { word & !(WRITTEN | PUT) });
        confirm_stores(word);
    }

    /// Has `send` write a fresh token to a remote slot, and waits until it can be read there.
    #[inline(always)]
    pub fn confirm_with(self, send: impl FnOnce(RemoteAddress, u8)) {
        let word = self.word() ^ TOKEN;
        self.set(word);
        await_token(word, send);
    }
}

/// Sends the token in a PE's `word` after the CPU's writes, and waits for it.
#[inline(always)]
#[role(Internal)]
fn confirm_stores(word: usize) {
    // SAFETY: `await_token` gives a byte in the PE that only this one writes.
    await_token(word, |slot, token| unsafe { store_last(slot, token) });
}

#[inline(always)]
#[role(Internal)]
fn await_token(word: usize, send: impl FnOnce(RemoteAddress, u8)) {
    let token = u8::from(word & TOKEN != 0);
    let slot = Base::in_word(word) + own_inbox() + offset_of!(Inbox, token);
    send(slot, token);
    // SAFETY: the slot is the token in this PE's inbox there, which no reference borrows.
    unsafe { poll(slot, |seen: u8| seen == token) };
}

/// Waits until the CPU's writes to every PE have arrived.
#[inline(always)]
pub fn confirm_all() {
    let first = LIST.get();
    if first & END_OF_LIST == 0 {
        core::hint::cold_path();
        confirm_listed(first);
    }
}

/// Empties the list, whose first word is at offset `next`.
#[inline(never)]
#[role(Internal)]
fn confirm_listed(mut next: usize) {
    LIST.set(END_OF_LIST);
    loop {
        let route = Route(table() + next);
        let mut word = route.word();
        if word & WRITTEN != 0 {
            word ^= TOKEN;
            confirm_stores(word);
        } else {
            core::hint::cold_path();
        }
        next = word & LINK;
        if ANY_PINNED.get() && word & PINNED != 0 {
            route.set(word & !LINK | LIST.replace(route.offset()));
        } else {
            route.set(word & TOKEN);
        }
        if word & END_OF_LIST != 0 {
            return;
        }
    }
}
