//! Every timing constant of the emulator, in core cycles, with its source.
//!
//! "The manual" is Adapteva's Epiphany Architecture Reference. The measurements are described in
//! `docs/emulator.md`.

/// How well a constant is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence {
    /// The manual states it.
    Manual,
    /// It follows from a measurement published for a Parallella.
    Measured,
    /// No source settles it.
    Unconfirmed,
}

/// A row of [`CONSTANTS`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Constant {
    /// Its name in this module.
    pub name: &'static str,
    /// Cycles, unless `meaning` names another unit.
    pub value: u64,
    /// How well it is known.
    pub evidence: Evidence,
    /// What it is, and why it has this value.
    pub meaning: &'static str,
}

macro_rules! constants {
    ($($name:ident: $type:ty = $value:literal, $evidence:ident, $meaning:literal;)*) => {
        $(#[doc = $meaning] pub const $name: $type = $value;)*

        /// All of this module's constants.
        pub const CONSTANTS: &[Constant] = &[$(Constant {
            name: stringify!($name),
            value: $value,
            evidence: Evidence::$evidence,
            meaning: $meaning,
        }),*];
    };
}

constants! {
    INTEGER_TO_FPU: u32 = 2, Manual, "From an integer instruction to an FPU one that needs it.";
    LOAD_TO_FPU: u32 = 3, Manual, "From a load to an FPU instruction that needs it; one less to any other.";
    FPU_LATENCY: u32 = 4, Manual, "From a truncating FPU instruction to one that needs it; one less to a store.";
    ROUNDING: u32 = 1, Manual, "Added when the FPU rounds to nearest. That integer mode pays it too is unconfirmed.";
    NARROW_LOAD: u32 = 2, Manual, "Lost after a byte or halfword load.";
    TAKEN_BRANCH: u32 = 3, Manual, "Lost after a taken branch or jump.";
    MOVFS: u32 = 14, Measured, "Lost in a MOVFS, whatever the register (R1). DMA pauses as long.";
    MOVFS_SAMPLE: u32 = 6, Measured, "Those of them that pass before the register is read (X0).";
    GID: u32 = 3, Measured, "Lost after a GID (P1). They could belong to the GIE that follows it.";
    TIMER_RESTART: u64 = 64, Unconfirmed, "A write to CONFIG this soon after one to a timer starts its count again (X0).";
    PREFETCH_LINES: u8 = 3, Unconfirmed, "8-byte lines of instructions that can wait for their turn.";
    INTERRUPT_ENTRY: u32 = 10, Unconfirmed, "From an interrupt to its vector: the pipeline drains and refills.";
    HOP_HALF_CYCLES: u64 = 3, Manual, "Half cycles through one router. M1 and M6 agree.";
    LINK_PACKETS: usize = 3, Unconfirmed, "Packets that a link holds: the fewest that sustain one a cycle.";
    READ_INTERVAL: u64 = 8, Unconfirmed, "Between read requests on one link.";
    NODE_PACKETS: usize = 4, Unconfirmed, "Packets in the FIFO from a core to its router.";
    NODE_INTERVAL: u64 = 2, Unconfirmed, "Between writes leaving that FIFO. Adapteva's erratum gives no figure.";
    WRITE_ENTRY: u64 = 4, Measured, "From a remote store to its own router (M1).";
    READ_ENTRY: u64 = 4, Measured, "From a remote load to its own router (R1 gives the sum of this and the next two).";
    READ_SERVICE: u64 = 5, Measured, "From a read request's arrival to its reply's departure.";
    READ_RETURN: u64 = 5, Measured, "From a reply's arrival to the next instruction.";
    DMA_START: u64 = 12, Unconfirmed, "To fetch a DMA descriptor.";
    DMA_INTERVAL: u64 = 2, Measured, "Between a channel's elements: the half-rate erratum.";
    DMA_READ_INTERVAL: u64 = 9, Measured, "Between the elements of a channel that reads from another core or DRAM (B1).";
    DMA_READS: u32 = 10, Unconfirmed, "Reads that a channel keeps in flight: X3's latency over X7's rate.";
    ELINK_PACKET: u64 = 32, Measured, "A packet leaving the chip outside a burst (X2, X4).";
    ELINK_BURST: u64 = 18, Measured, "A doubleword inside a burst: 16 on the wire, and the FPGA's pauses (X1, X6).";
    ELINK_INBOUND: u64 = 16, Unconfirmed, "A packet entering the chip, whose link clock is twice the outbound one.";
    DRAM_LATENCY: u64 = 239, Measured, "Between the eLink and DRAM, each way (X3).";
    SIGNAL_BASE: u64 = 8, Unconfirmed, "For WAND, SYNC or MBKPT to act, plus a round trip across the mesh.";
    HOST_SERVICE: u64 = 2000, Unconfirmed, "Lost in a TRAP: some 15 host accesses at the published 17.9 MB/s.";
}
