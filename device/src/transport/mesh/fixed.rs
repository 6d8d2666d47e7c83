//! Words that never change while a program runs, so that the optimiser may keep them across stores
//! and take their loads out of loops.

use core::mem::offset_of;
use core::ptr::with_exposed_provenance;

use eshmem_contract::launch::{HOMES, Launch, Prepared};

use crate::chip::address::{Address, Base, LocalAddress};

const MOST_PES: usize = 1024;

/// The host's [`Prepared`], with the types of its words.
#[repr(C, align(8))]
pub struct Fixed {
    /// This core's global base address.
    pub own_base: Base,
    /// The base that reaches the next PE round the ring.
    pub next_base: Base,
    /// The first `Inbox`. They follow the table of PEs.
    pub first_inbox: LocalAddress,
    /// The inbox that this PE writes in every other.
    pub own_inbox: LocalAddress,
    /// The first aligned address after the state that grows with the PE count.
    pub heap_start: usize,
    /// All ones if there are more than two PEs, and else 0.
    pub has_third_party: usize,
    /// The offsets in the table of the PEs that hold the words of locks.
    pub homes: [u16; HOMES],
}

/// Being immutable, it tells LLVM that no store changes it; being weak, that its value is not the
/// one written here. Only assembly names it: compiled code calls [`fixed`].
#[used]
#[linkage = "weak"]
#[unsafe(export_name = "__eshmem_prepared")]
#[unsafe(link_section = ".sbss.eshmem.fixed")]
pub static FIXED: Fixed = Fixed {
    own_base: Base::LOCAL,
    next_base: Base::LOCAL,
    first_inbox: Address::NULL,
    own_inbox: Address::NULL,
    heap_start: 0,
    has_third_party: 0,
    homes: [0; _],
};

const _: () = assert!(offset_of!(Fixed, homes) == offset_of!(Prepared, homes));

/// It goes by address, since rustc itself would take the zeros above for the values.
#[inline(always)]
pub fn fixed() -> &'static Fixed {
    // SAFETY: it is the address of a static that nothing writes once compiled code runs.
    unsafe { &*with_exposed_provenance((&raw const FIXED).expose_provenance()) }
}

/// It is immutable and weak as [`FIXED`] is, and only programs with locks keep it.
#[used(compiler)]
#[linkage = "weak"]
#[unsafe(export_name = "__eshmem_home_bases")]
#[unsafe(link_section = ".sbss.eshmem.home_bases")]
static HOME_BASES: [usize; HOMES] = [0; _];

#[inline(always)]
pub fn home_bases() -> &'static [usize; HOMES] {
    // SAFETY: it is the address of a static that nothing writes once compiled code runs.
    unsafe { &*with_exposed_provenance((&raw const HOME_BASES).expose_provenance()) }
}

/// The launch block under a second name, which is immutable and weak as [`FIXED`] is. The linker
/// script's definition replaces this one.
#[used]
#[linkage = "weak"]
#[unsafe(export_name = "__eshmem_fixed_launch")]
#[unsafe(link_section = ".replaced.eshmem")]
// SAFETY: the block is all integers.
static FIXED_LAUNCH: Launch = unsafe { core::mem::zeroed() };

#[inline(always)]
pub fn launch() -> &'static Launch {
    // SAFETY: the host fills in the block at this address before any core starts.
    unsafe { &*with_exposed_provenance((&raw const FIXED_LAUNCH).expose_provenance()) }
}

/// The table of PEs under a second name, through which only the upper halves of its words are
/// read. The linker script's definition replaces this one.
#[used]
#[linkage = "weak"]
#[unsafe(export_name = "__eshmem_pe_bases")]
#[unsafe(link_section = ".replaced.eshmem")]
static BASES: [u32; MOST_PES] = [0; MOST_PES];

/// What to add to a local address to reach a PE: 0 for this one, and else its global base.
///
/// # Safety
/// `word` is the address of a PE's word in the table.
#[inline(always)]
pub unsafe fn base_at(word: LocalAddress) -> Base {
    let table = with_exposed_provenance::<u16>((&raw const BASES).expose_provenance());
    // SAFETY: the upper half of such a word is there, and only the host writes it.
    let upper_half = unsafe { table.with_addr(word.get()).wrapping_add(1).read() };
    Base::new(usize::from(upper_half) << 16)
}
