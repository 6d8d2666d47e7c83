//! What the host writes into every PE after loading it and before starting any.
//!
//! The host also zeroes all SRAM that the ELF file does not fill, so start-up clears nothing.

/// Where [`Launch`] lies in SRAM: straight after the interrupt vectors.
pub const ADDRESS: u32 = 0x28;

/// The symbol at the end of a program's statics. The host writes one word for each PE there,
/// in PE order: that PE's global base address. The heap follows the table.
pub const PE_TABLE_SYMBOL: &str = "__eshmem_pe_table";

/// A second name of that table, for the part of it that the runtime declares constant.
pub const PE_BASES_SYMBOL: &str = "__eshmem_pe_bases";

/// The bytes that the runtime keeps there for each PE, the host's word included.
pub const PE_STATE_SIZE: u32 = 12;

/// What a build leaves for the runtime's tables, which is enough for 16 PEs and a few more. It does
/// not know how many will run.
pub const TABLES: u32 = 256;

/// The symbol at the lowest address reserved for the stack, which starts at the top of SRAM.
pub const STACK_LIMIT_SYMBOL: &str = "__eshmem_stack_limit";

/// The symbol at the first byte of shared DRAM that the program's image leaves free.
pub const DRAM_FREE_SYMBOL: &str = "__eshmem_dram_free";

/// An unloaded section of programs that were built together. Where its bytes and the PE table's
/// address are the same in two programs, each static that they share lies at one address.
pub const BUILT_TOGETHER_SECTION: &str = ".eshmem.together";

/// The launch block, as little-endian words. PEs fill the mesh row by row.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// This PE's number.
    pub pe: u32,
    /// How many PEs run the program.
    pub pe_count: u32,
    /// Columns in the mesh.
    pub columns: u32,
    /// How many program arguments there are, the program's name included.
    pub argument_count: u32,
    /// The DRAM address of C's `argv`: a pointer to each NUL-terminated UTF-8 argument, then 0.
    pub arguments: u32,
    /// The first byte of DRAM after the image and the arguments, 8-aligned. From here to the
    /// end of DRAM belongs to the program, and is not cleared.
    pub dram_free: u32,
}

/// The symbol of a [`Prepared`]. Where a program has it, as from version 2 on, the host fills it
/// in, and writes [`OWN_WORD`] in place of the PE's own base in the table. It also points r13 at the
/// top of SRAM, and sets IMASK to [`MASKED_AT_START`].
pub const PREPARED_SYMBOL: &str = "__eshmem_prepared";

/// Timers, DMA, WAND and other cores raise interrupts that nothing handles unless it asks for them.
pub const MASKED_AT_START: u32 = 0x3F8;

/// The symbol of the word that holds the symmetric heap's end. The host starts it at
/// [`Prepared::heap_start`].
pub const HEAP_TOP_SYMBOL: &str = "__eshmem_heap_top";

/// A PE's own word in its table. With a base of 0, it reaches itself by local addresses.
pub const OWN_WORD: u32 = 0x8000;

/// How many homes locks have. A small job has some PE as several.
pub const HOMES: usize = 4;

/// What the host works out for a PE, which spares the PE the code for it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prepared {
    /// The core's global base address.
    pub own_base: u32,
    /// What it adds to a local address to reach the next PE round the ring.
    pub next_base: u32,
    /// The end of the table. The rest of the state follows, in 8 bytes for each PE.
    pub first_inbox: u32,
    /// Those 8 bytes for this PE.
    pub own_inbox: u32,
    /// The first multiple of 8 after all the state, and any rounds of the [`BarrierPlan`].
    pub heap_start: u32,
    /// All ones if there are more than two PEs, and else 0.
    pub has_third_party: u32,
    /// The PEs that hold the words of locks, each as the offset of its word in the table.
    pub homes: [u16; HOMES],
}

/// The symbol of a word for each of [`Prepared::homes`], which the host fills in where a program
/// has it. Each half is the upper half of the home's base, but on the home the upper one is 0.
pub const HOME_BASES_SYMBOL: &str = "__eshmem_home_bases";

/// The symbol of a [`BarrierPlan`], which the host fills in where a program has it.
pub const BARRIER_PLAN_SYMBOL: &str = "__eshmem_barrier_plan";

/// Whom a PE signals in the barrier of all PEs.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BarrierPlan {
    /// They are enough for 16 PEs. The host puts any more behind the state for each PE, and so
    /// before [`Prepared::heap_start`]. It tells how many are here by the symbol's size.
    pub rounds: [BarrierRound; 2],
    /// A word of signals, once all three have come. A signal's value is the sum of the offsets in a
    /// round of its two such words.
    pub all_signals: u32,
    /// The offset of the one that the next barrier uses.
    pub turn: u32,
}

/// In each round a PE signals three others, and waits for three.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BarrierRound {
    /// For each signal, the address of this round in its PE, plus the signal's number. Where there
    /// are too few PEs, a PE signals itself.
    pub targets: [u32; 3],
    /// The address of the next round, or 0.
    pub next: u32,
    /// A byte for each signal. Successive barriers take turns with the two words, since another
    /// PE can be one barrier ahead.
    pub arrived: [u32; 2],
}
