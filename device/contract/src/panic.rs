//! How a panic runs without SRAM of its own.
//!
//! The link stage puts the code and the constants that only panics need in DRAM, and leaves their
//! frames out of the stack's reserve. A function that is sure to panic begins with `TRAP` [`TRAP`].
//! The host then ends the run, finds the PE a stack, and lets it go on to write its message. Only
//! the stack pointer may have changed, and a second such trap changes nothing.

/// The `TRAP` number that announces a panic.
pub const TRAP: u8 = 19;

/// The section of the code that only panics run.
pub const CODE_SECTION: &str = ".panic.text";

/// The section of the constants that only they read.
pub const CONSTANTS_SECTION: &str = ".panic.rodata";

/// The section of the stack on which PEs take turns if their SRAM has no room for a panic.
pub const STACK_SECTION: &str = ".panic.stack";

/// That section has this many bytes more than a panic needs, in case of deep recursion.
pub const STACK_SPARE: u32 = 8192;

/// The symbol that covers it.
pub const STACK_SYMBOL: &str = "__eshmem_panic_stack";
