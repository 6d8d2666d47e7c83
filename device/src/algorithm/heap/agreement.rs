//! The check that all PEs make the same collective change to their memory.
//!
//! Each PE publishes a signature, passes a barrier, compares its neighbour's signature with its
//! own, and passes a second barrier. The signature says which barrier it is for. So if any PE came
//! to the first one from another call, be it a plain barrier, then somewhere round the ring a PE
//! finds its neighbour different. It stops short of the second barrier, and no PE goes on.

use core::mem::offset_of;

use crate::algorithm::collective::{barrier_turn, small_barrier_all};
use crate::algorithm::ranks::Ring;
use crate::chip::access;
use crate::chip::address::address_of;
use crate::chip::instruction::routine;
use crate::chip::panic::fail;
use crate::transport::cell::SymmetricCell;
use crate::transport::mesh::fixed::{FIXED, Fixed, fixed};
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::mesh::table::__eshmem_pe_table;

/// What the PEs do together.
#[derive(Clone, Copy)]
pub enum Change {
    Allocate,
    Resize,
    Free,
    MakeLocal,
    MakeShared,
    AllocateDram,
}

/// The last change's count, kind and barrier in one word, and then its details.
// SAFETY: it is a static in SRAM.
static SIGNATURE: [SymmetricCell<usize>; 4] = [const { unsafe { SymmetricCell::zeroed() } }; 4];
/// A [`barrier_turn`] lies below the kind.
const KIND_SHIFT: u32 = 5;
const BELOW_COUNT: usize = 0xFF;
/// Not 0 if some PE cannot make the change. It is cleared between the barriers.
// SAFETY: it is a static in SRAM.
static REFUSED: SymmetricCell<usize> = unsafe { SymmetricCell::zeroed() };

/// Checks that all PEs pass the same change and details. If all of them are able to make it,
/// each runs `work` between two barriers. Returns whether they were.
///
/// Until this returns, another PE may be in a different call. So `work` must keep to memory that
/// no other PE can reach either way.
#[inline(always)]
#[track_caller]
pub fn agree(change: Change, details: [usize; 3], is_able: bool, work: impl FnOnce()) -> bool {
    let [first, second, third] = details;
    let all_are_able = vote((change as usize) << KIND_SHIFT, first, second, third, !is_able) == 0;
    if all_are_able {
        work();
    }
    small_barrier_all();
    all_are_able
}

/// Returns 0 if all PEs are able.
#[inline(never)]
#[optimize(size)]
#[track_caller]
fn vote(kind: usize, first: usize, second: usize, third: usize, is_unable: bool) -> usize {
    // Filling the bits below the count makes the 1 carry into it.
    let count = (SIGNATURE[0].load() | BELOW_COUNT).wrapping_add(1);
    SIGNATURE[0].store(count + kind + barrier_turn());
    SIGNATURE[1].store(first);
    SIGNATURE[2].store(second);
    SIGNATURE[3].store(third);
    if is_unable {
        // SAFETY: it writes only `REFUSED`, which every PE has at the same address.
        unsafe { refuse() };
    }
    small_barrier_all();
    let mut cell = address_of(&SIGNATURE);
    let end = cell + size_of_val(&SIGNATURE);
    // SAFETY: every PE has a word of its signature at this address.
    while unsafe { access::load::<usize>(fixed().next_base + cell) == access::load(cell) } {
        cell += size_of::<usize>();
        if cell == end {
            let refused = REFUSED.load();
            REFUSED.store(0);
            return refused;
        }
    }
    let neighbour = Ring { size: pe_count(), rank: my_pe().number() }.after(1);
    fail!(
        "mismatched collective allocation: PE {neighbour} is not making the same call; every PE \
         must allocate, resize and free in the same order, with the same sizes and types"
    )
}

const _: () = assert!(offset_of!(Fixed, own_base) == 0 && offset_of!(Fixed, first_inbox) == 8);

routine! {
    /// Sets [`REFUSED`] on every PE. Unlike a put, a TESTSET has arrived when it returns, and
    /// brings no `quiet` into a program. Every program with a heap has this loop, and few run it.
    fn refuse();
    symbols [FIXED, REFUSED, __eshmem_pe_table]
    registers [fixed = r0, own_base = r0, word = r1, table = r2, refused = r3, base = r4, one = r5]
    "    mov fixed, %low(FIXED)"
    "    ldr word, [fixed, #2]"
    "    ldr own_base, [fixed, #0]"
    "    mov table, %low(__eshmem_pe_table)"
    "    mov refused, %low(REFUSED)"
    // The table ends where the inboxes start.
    "next:"
    "    add word, word, #-4"
    "    ldr base, [word]"
    "    lsr base, base, #20"
    "    lsl base, base, #20"
    "    moveq base, own_base"
    "    mov one, #1"
    "    testset one, [base, refused]"
    "    sub base, word, table"
    "    bne next"
    "    rts"
}

/// A number that tells `T` from other types. It goes by names without their paths, since programs
/// that share a job each have their own copy of a type.
#[inline(always)]
pub fn type_tag<T: 'static>() -> usize {
    const fn hash(name: &[u8], size: usize) -> usize {
        let (mut hash, mut before_path, mut index) = (size, size, 0);
        while index < name.len() {
            let byte = name[index];
            hash = if byte == b':' { before_path } else { hash.wrapping_mul(31) ^ byte as usize };
            if !byte.is_ascii_alphanumeric() && byte != b'_' {
                before_path = hash;
            }
            index += 1;
        }
        hash
    }

    const { hash(core::any::type_name::<T>().as_bytes(), size_of::<T>()) }
}
