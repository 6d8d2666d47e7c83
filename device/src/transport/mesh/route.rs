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

use super::fixed::{FIXED, Fixed, base_at, fixed};
use super::table::{__eshmem_pe_table, Inbox, own_inbox, table};
use crate::chip::access::{self, ordering_point, poll, store_last};
use crate::chip::address::{Base, LocalAddress, RemoteAddress, address_of};
use crate::chip::instruction::{load_double, routine, store_double};
use crate::chip::per_core::PerCore;
use crate::transport::pe::Pe;

/// The bit that was last sent as a token.
const TOKEN: usize = 1 << 0;
/// Some write may not have arrived.
const WRITTEN: usize = 1 << 1;
/// Where the next word of the list ends, from the start of the table; or [`END_OF_LIST`].
const LINK: usize = 0x1FFC;
const END_OF_LIST: usize = 0;
/// The program has a direct pointer, so it may have written at any time.
const PINNED: usize = 1 << 13;
/// An unconfirmed write came after the last atomic, so gaining the PE's atomic guard does not
/// confirm it.
const PUT: usize = 1 << 14;
/// The word is in the list. Otherwise its link and the marks of writes are clear. A PE's own word
/// has it from the start, and so never joins: local stores need no quiet.
const LISTED: usize = launch::OWN_WORD as usize;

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

    /// Where the word lies in the table.
    #[inline(always)]
    fn offset(self) -> usize {
        self.0.distance_from(table())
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
        // SAFETY: the offset is that of a PE's word.
        unsafe { base_at(self.offset()) }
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

    /// Copies a doubleword to the PE, which `quiet` has to deliver. Its two accesses and those of
    /// the check take turns, so that none stalls.
    ///
    /// # Safety
    /// Both addresses are aligned, `to` may be written in the PE, and `from` may be read.
    #[inline(always)]
    pub unsafe fn put_doubleword(self, to: LocalAddress, from: LocalAddress) {
        // SAFETY: `from` is 8 aligned bytes that may be read.
        let (value, word) = (unsafe { load_double(from) }, self.word());
        // SAFETY: the PE has 8 aligned bytes at `to`.
        unsafe { store_double(self.fixed_base() + to, value) };
        if word & PUT == 0 {
            core::hint::cold_path();
            self.note_put();
        }
    }

    /// Has `quiet` deliver a write. It is smaller and slower than [`for_put`](Self::for_put).
    #[inline(always)]
    pub fn note_put(self) {
        self.mark(WRITTEN | PUT);
    }

    /// Writes one value, which `quiet` has to deliver. The first since a quiet is as quick as any.
    ///
    /// # Safety
    /// The PE has a `T` at `address`, which may be written.
    #[inline(always)]
    pub unsafe fn store<T: Pod>(self, address: LocalAddress, value: T) {
        ordering_point();
        let word = self.word();
        // SAFETY: the PE has a `T` at this address.
        unsafe { access::store(self.fixed_base() + address, value) };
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
        if word & WRITTEN != 0 {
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
        if posted { word & (WRITTEN | PUT) == WRITTEN } else { word & PUT == 0 }
    }

    /// Makes [`is_ready_for_guard`](Self::is_ready_for_guard) hold, unless the PE is pinned.
    #[inline(always)]
    pub fn prepare_for_guard(self, posted: bool) {
        self.confirmed(PUT);
        if posted {
            self.mark(WRITTEN);
        }
    }

    /// The base for a read that must see this PE's earlier writes.
    #[inline(always)]
    pub fn for_get(self) -> Base {
        self.confirmed(WRITTEN)
    }

    /// Waits until the CPU's writes to the PE have arrived, with no code beyond that of a quiet.
    #[inline(always)]
    pub fn confirm_with_the_rest(self) {
        if self.word() & WRITTEN != 0 {
            confirm_all();
        }
    }

    /// The base for writes that the runtime will never hear of.
    pub fn pin(self) -> Base {
        ANY_PINNED.set(true);
        self.set(self.word() | PINNED);
        self.for_put()
    }

    #[inline(never)]
    fn mark(self, marks: usize) {
        let word = self.word();
        let mut marked = word | LISTED | marks;
        if word & LISTED == 0 {
            marked |= DUTIES.list.replace(self.link());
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
        // SAFETY: `await_token` gives a byte in the PE that only this one writes.
        await_token(word, |slot| unsafe { store_last(slot, word as u8) });
        self.set(if is_pinned(word) { word } else { word & (TOKEN | LINK | LISTED) });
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

/// Waits until the CPU's writes to every PE have arrived.
#[inline(always)]
pub fn confirm_all() {
    confirm_unless_empty(DUTIES.list.get());
}

/// [`confirm_all`], before a signal to every other PE. With only one other, the signal follows the
/// writes, and this PE's own reads confirm them as ever. So nobody could tell that they are late,
/// except through a direct pointer.
#[inline(always)]
pub fn confirm_for_third_parties() {
    let is_needed = if ANY_PINNED.get() { usize::MAX } else { fixed().has_third_party };
    confirm_unless_empty(DUTIES.list.get() & is_needed);
}

#[inline(always)]
fn confirm_unless_empty(first: usize) {
    if first != END_OF_LIST {
        core::hint::cold_path();
        // SAFETY: it is the link to the list's first word.
        unsafe { confirm_listed(first) };
    }
}

const _: () = assert!(offset_of!(Fixed, own_inbox) == 12 && offset_of!(Inbox, token) == 4);
const _: () = assert!(TOKEN == 1 && WRITTEN == 2 && LINK == 0x1FFC && PINNED == 0x2000);
const _: () = assert!((TOKEN | LINK | PINNED | LISTED) == 0xBFFD);

routine! {
    /// Confirms each written PE in the list, as [`Route::confirm`] would. If any other is in it, or
    /// one is pinned, it goes on to [`empty_list`]. Every barrier after a put waits for this loop.
    ///
    /// # Safety
    /// `first` is the link to the list's first word.
    #[role(Internal, Wait)]
    fn confirm_listed(first: usize);
    symbols [__eshmem_pe_table, FIXED, empty_list]
    registers [
        link = r0, kept_bits = r1, words = r2, slot = r3, word = r4, base = r5, test = r6,
        // It gets the bit `PINNED` if the list is to be emptied.
        all_words = r7,
        link_bits = r12,
    ]
    "    mov slot, %low(FIXED)"
    "    ldr slot, [slot, #3]"
    "    mov words, %low(__eshmem_pe_table - 4)"
    "    sub slot, slot, #-4"
    "    mov kept_bits, #0xbffd"
    "    mov all_words, #0"
    "visit:"
    "    ldr word, [words, link]"
    "    mov link_bits, #0x1ffc"
    "    lsr base, word, #20"
    "    lsl test, word, #30"
    "    bgte unwritten"
    "    lsl base, base, #20"
    // This flips the token, and borrows from nothing but `WRITTEN`.
    "    sub word, word, #1"
    "    strb word, [base, slot]"
    "await:"
    "    ldr test, [base, slot]"
    "    orr all_words, all_words, word"
    "    eor test, test, word"
    "    lsl test, test, #31"
    "    bne await"
    "    and word, word, kept_bits"
    "    strh word, [words, link]"
    "follow:"
    "    and link, word, link_bits"
    "    bne visit"
    "    lsl test, all_words, #18"
    "    blt empty_list"
    "    rts"
    "unwritten:"
    "    mov all_words, #0x2000"
    "    b follow"
}

/// Takes every word out of the list, apart from those that are pinned.
#[inline(never)]
#[optimize(size)]
extern "C" fn empty_list() {
    let mut link = DUTIES.list.replace(END_OF_LIST);
    loop {
        let route = Route::at_link(link);
        let word = route.word();
        route.set(word & TOKEN);
        if is_pinned(word) {
            route.mark(WRITTEN | PUT | PINNED);
        }
        link = word & LINK;
        if link == END_OF_LIST {
            return;
        }
    }
}

#[inline(always)]
fn is_pinned(word: usize) -> bool {
    ANY_PINNED.get() && word & PINNED != 0
}

/// Adds `change` to the count of this PE's locks that another PE waits for.
#[inline(always)]
pub fn count_successors(change: isize) {
    DUTIES.successors.update(|count| count.wrapping_add_signed(change));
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

    /// [`confirm_all`], where nothing has been written since the reading.
    #[inline(always)]
    pub fn confirm(self) {
        let first = self.0 as usize;
        if first != END_OF_LIST {
            // SAFETY: it is the link to the list's first word.
            unsafe { confirm_listed(first) };
        }
    }
}
