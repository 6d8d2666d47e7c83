//! Confirms the writes to every PE in the list that [`route`](super::route) keeps.

use core::mem::offset_of;

use super::fixed::{FIXED, Fixed, fixed};
use super::route::{self, END_OF_LIST, Route, empty_list, first_link, has_pinned};
use super::table::{__eshmem_pe_table, Inbox};
use crate::chip::instruction::routine;

/// Waits until the CPU's writes to every PE have arrived.
#[inline(always)]
pub fn confirm_all() {
    // SAFETY: it is the list's own first link.
    unsafe { confirm_from(first_link()) }
}

/// [`confirm_all`], where the list's first link is at hand.
///
/// # Safety
/// `first` is the link to the list's first word, or its end.
#[inline(always)]
pub unsafe fn confirm_from(first: usize) {
    if first != END_OF_LIST {
        core::hint::cold_path();
        // SAFETY: it is the link to the list's first word.
        unsafe { confirm_listed(first) };
    }
}

/// Waits until the CPU's writes to one PE have arrived, with no code beyond that of a quiet.
#[inline(always)]
pub fn confirm_with_the_rest(route: Route) {
    if route.is_unconfirmed() {
        confirm_all();
    }
}

/// The link from which to confirm before a signal to every other PE. With only one other, the
/// signal follows the writes, and this PE's own reads confirm them as ever. So nobody could tell
/// that they are late, except through a direct pointer.
#[inline(always)]
pub fn first_link_for_third_parties() -> usize {
    first_link() & if has_pinned() { usize::MAX } else { fixed().has_third_party }
}

const _: () = assert!(offset_of!(Fixed, own_inbox) == 12 && offset_of!(Inbox, token) == 4);
const _: () = assert!(route::WRITTEN == 1 && route::PINNED == 2 && route::PUT == 4);
const _: () = assert!(route::TOKEN == 8 && route::LINK == 0x7FF0 && route::LINK_SHIFT == 2);

/// A [`routine`] that confirms each written PE in the list, as `Route::confirm` would, between the
/// lines `before` and `after`. Every barrier after a put waits for this loop, so the barrier has it
/// inline.
///
/// It starts at the `link` in r0, which is not the list's end. The lines after it leave by
/// `jr onward`, which it points at [`empty_list`] if some PE in the list was not written. Its user
/// imports the three symbols that it names.
macro_rules! confirming_routine {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident($($argument:ident: $type:ty),*);
        symbols [$($symbol:ident),*]
        registers [$($registers:tt)*]
        before [$($before:literal)*]
        $($after:literal)*
    ) => {
        routine! {
            $(#[$attribute])*
            $visibility fn $name($($argument: $type),*);
            symbols [__eshmem_pe_table, FIXED, empty_list $(, $symbol)*]
            registers [
                link = r0, words = r1, slot = r2, word = r3, base = r4, test = r5, marks = r6,
                marks_and_token = r7, link_bits = r12, onward = r16, $($registers)*
            ]
            "    mov onward, lr"
            $($before)*
            "    mov slot, %low(FIXED)"
            "    ldr slot, [slot, #3]"
            "    mov words, %low(__eshmem_pe_table - 4)"
            "    ldr word, [words, link]"
            "    sub slot, slot, #-4"
            "    mov marks, #5"
            "    mov marks_and_token, #13"
            "    mov link_bits, #0x7ff0"
            "visit:"
            "    lsl test, word, #30"
            "    beq unwritten"
            "    lsr base, word, #20"
            "    lsl base, base, #20"
            // These two clear the marks and flip the token.
            "    orr word, word, marks"
            "    eor word, word, marks_and_token"
            "    strb word, [base, slot]"
            "    strh word, [words, link]"
            "await:"
            "    ldr test, [base, slot]"
            "    eor test, test, word"
            "    lsl test, test, #28"
            "    blt await"
            "follow:"
            "    and link, word, link_bits"
            "    lsr link, link, #2"
            "    ldr word, [words, link]"
            "    bne visit"
            $($after)*
            "unwritten:"
            "    mov onward, %low(empty_list)"
            "    b follow"
        }
    };
}
pub(crate) use confirming_routine;

confirming_routine! {
    /// # Safety
    /// `first` is the link to the list's first word.
    #[role(Internal, Wait)]
    fn confirm_listed(first: usize);
    symbols []
    registers []
    before []
    "    jr onward"
}
