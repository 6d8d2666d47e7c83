//! How RV32 code asks the link stage for what only the Epiphany has.
//!
//! # Single instructions
//!
//! They use the major opcode [`CUSTOM`], with an [`Operation`] in `funct3`.
//!
//! `ecall` becomes the mailbox's [`TRAP`](crate::mailbox::TRAP), with a0 to a3 in r0 to r3.
//! Afterwards a0 holds the host's answer, and every other register is as it was. An operand that
//! nothing has set costs nothing. `fence` becomes nothing, and no memory access moves across it.
//!
//! # Whole routines
//!
//! A function whose first word is [`ROUTINE`] holds Epiphany assembly in GNU syntax. After that
//! word come a 32-bit count, that many 32-bit addresses, and the NUL-terminated text, which
//! names the addresses `symbol0`, `symbol1` and so on. They are relocated, so they keep what
//! they refer to in the link.
//!
//! A routine takes up to eight integer arguments from r0 up, returns in r0 and r1, and has the
//! stack pointer in r13 and the return address in r14. It may change the flags, r0 to r7, r12
//! and r16 to r27. It must not depend on the FPU's mode, and leaves CONFIG as it found it. r28
//! to r31 belong to the link stage. Routines always lie in SRAM. One that calls a compiled
//! function must expect it to change r0 to r7, r12, r14 to r27, r52 to r63 and the FPU's mode.
//!
//! # Interrupts
//!
//! Vector 0 leads to [`ENTRY_SYMBOL`], once r28 to r31 and the FPU's mode are set. The loader has
//! set the stack pointer, to a multiple of 16. Vector *n* branches to the routine named
//! [`VECTOR_SYMBOL_PREFIX`] followed by *n*, if anything in the program refers to it. Any other
//! vector holds [`UNHANDLED_INTERRUPT_TRAP`](crate::mailbox::UNHANDLED_INTERRUPT_TRAP).
//! Handlers may use the stack below r13, and must keep every register and STATUS.
//!
//! A compiled function is a handler if it lies in [`HANDLER_SECTION`]. Its address is then that of
//! an entry in SRAM, which keeps those, and to which a program may point any vector.

use crate::mailbox::wire_enum;

/// RISC-V's `custom-0` major opcode.
pub const CUSTOM: u32 = 0x0b;

/// The first word of a function written in Epiphany assembly: RISC-V's `custom-1`.
pub const ROUTINE: u32 = 0x2b;

/// A line of a routine's text. The number after it says how many registers bring arguments. Without
/// it, callers fill every register that the routine might read before it has written it.
pub const ARGUMENTS: &str = ".arguments";

/// A line of a routine of one argument. The symbol after it is a routine of none that does the same
/// as this one does for 0. Where every call passes a constant 0, that one is called instead.
pub const WHEN_ZERO: &str = ".when_zero";

/// Likewise, a function that does the same in fewer bytes. A build for size calls that one.
pub const WHEN_SMALL: &str = ".when_small";

/// The routine that the start interrupt enters.
pub const ENTRY_SYMBOL: &str = "__eshmem_start";

/// The start of an interrupt handler's name.
pub const VECTOR_SYMBOL_PREFIX: &str = "__eshmem_vector_";

/// The section of compiled interrupt handlers. More words may follow its name, each after a dot:
/// [`EXCLUSIVE_HANDLER`], and the numbers of the vectors that lead to the handler from the start.
pub const HANDLER_SECTION: &str = ".interrupt";

/// The start of the name of such a handler's entry, and of any routine that is attached as one. A
/// program with one of these writes its own vectors.
pub const HANDLER_SYMBOL_PREFIX: &str = "__eshmem_handler_";

/// No other interrupt is taken while such a handler runs.
pub const EXCLUSIVE_HANDLER: &str = "exclusive";

wire_enum! {
    /// The `funct3` of a [`CUSTOM`] instruction.
    Operation {
        /// R-type: TESTSET stores `rs2` at address `rs1` if the word there is 0; `rd` gets the
        /// old word.
        TestSet = 0,
        /// I-type: MOVFS into `rd`. The immediate is the register's group × 64 + its number.
        ReadSpecial = 1,
        /// I-type: MOVTS from `rs1`, numbered alike. Writing CONFIG leaves the FPU's rounding
        /// and arithmetic modes alone: they belong to the link stage.
        WriteSpecial = 2,
        /// I-type: the [`Control`] in the immediate.
        Control = 3,
        /// R-type: one doubleword load from address `rs1`, into `rd` (low) and `rs2` (high).
        LoadDouble = 4,
        /// R-type: one doubleword store to address `rs1`, from `rd` (low) and `rs2` (high).
        StoreDouble = 5,
        /// A [probe](crate::probe): the word that [`probe_head`] gives, and then an I-type word for
        /// each value, which is in `rs1`.
        Probe = 6,
    }
}

/// The first word of a probe. The call's number is its immediate, and the count of values its `rd`.
pub const fn probe_head(call: u32, values: u32) -> u32 {
    call << 20 | (Operation::Probe as u32) << 12 | values << 7 | CUSTOM
}

wire_enum! {
    /// An instruction with no operands. No memory access moves across one.
    Control {
        /// GIE.
        EnableInterrupts = 0,
        /// GID.
        DisableInterrupts = 1,
        /// IDLE.
        Idle = 2,
        /// WAND.
        Wand = 3,
    }
}
