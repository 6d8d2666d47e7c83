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
