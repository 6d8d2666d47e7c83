//! What stops a core, and what refuses the host.

/// Something that a core did and whose effect on the chip is undefined, or is a hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} (PC {pc:#x})")]
#[non_exhaustive]
pub struct Fault {
    /// The instruction that did it. For a DMA fault, where the core was at the time.
    pub pc: u32,
    /// What it did.
    pub cause: Cause,
}

/// The reason for a [`Fault`].
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    #[error("access to unmapped address {address:#x}")]
    Unmapped { address: u32 },
    #[error("misaligned {bytes}-byte access to address {address:#x}")]
    Misaligned { address: u32, bytes: u32 },
    #[error("jump to {address:#x}, which is unmapped or misaligned")]
    BadFetch { address: u32 },
    #[error("undefined instruction {bits:#x}")]
    UndefinedInstruction { bits: u32 },
    #[error("UNIMPL instruction")]
    Unimplemented,
    #[error("SWI instruction")]
    SoftwareInterrupt,
    #[error("FIX, FLOAT or FABS while the FPU is in integer mode")]
    FloatInIntegerMode,
    #[error("TESTSET on {address:#x}, which is not the global address of a core's SRAM")]
    BadTestSet { address: u32 },
    #[error("{bytes}-byte access to the register at {address:#x}; registers take words")]
    RegisterWidth { address: u32, bytes: u32 },
    #[error("access to the reserved register at offset {offset:#x}")]
    ReservedRegister { offset: u32 },
    #[error("broken hardware loop: {0}")]
    HardwareLoop(LoopRule),
    #[error("multicast from outside the first row and column, which freezes the chip")]
    Multicast,
    #[error("store with CTRLMODE {mode:#06b}, which is reserved or addresses an eLink")]
    ControlMode { mode: u32 },
    #[error(
        "three doubleword stores in a row to DRAM address {address:#x}: by the eLink's burst \
         erratum, a board would write them to the addresses after it; store words instead"
    )]
    RepeatedDramStore { address: u32 },
    #[error("DMA channel {channel} was given the unmapped or misaligned address {address:#x}")]
    DmaAddress { channel: usize, address: u32 },
    #[error("DMA channel {channel} was given a count of zero")]
    DmaCount { channel: usize },
    #[error(
        "stack overflow: the stack would reach {pointer:#x}, and memory is in use up to {limit:#x}"
    )]
    StackOverflow { pointer: u32, limit: u32 },
    #[error("store through NULL: a write over code, at address {address:#x} among the vectors")]
    NullWrite { address: u32 },
    #[error("a write over code, at address {address:#x}")]
    CodeWrite { address: u32 },
}

/// A rule of hardware loops.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoopRule {
    #[error("interrupts must be off")]
    InterruptsOff,
    #[error("it must have at least 8 instructions")]
    Length,
    #[error("its first and last but one instructions must be on 8-byte boundaries")]
    Alignment,
    #[error("all its instructions must be 32 bits long")]
    Width,
}

/// A host access that a board would not answer.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AccessError {
    #[error("address {address:#x} is not in a core's SRAM or registers, nor in shared DRAM")]
    Unmapped { address: u32 },
    #[error("the registers at {address:#x} take whole, aligned words")]
    RegisterWidth { address: u32 },
}
