//! How a PE tells the host that memory is short. The host does the explaining, since it knows the
//! source lines and sizes, and hears from every PE.

use crate::mailbox::wire_enum;

wire_enum! {
    /// The heap of a [`Request::NoRoom`](crate::mailbox::Request::NoRoom), and what r3 then holds.
    Heap {
        /// The symmetric heap in SRAM. The low half of r3 is the alignment less 1.
        Symmetric = 0,
        /// The PE's private heap in SRAM.
        Private = 1,
        /// The DRAM that all PEs allocate together. r3 is its first free address.
        Dram = 2,
        /// The PE's own share of DRAM. r3 is the address of its first hole, or 0. A hole starts
        /// with two words: the address of the next, and its own end.
        DramShare = 3,
        /// The symmetric heap in SRAM and in the PE's share of DRAM. r3 is what is free at the
        /// share's top, or all ones if no place there has the alignment on every PE.
        SymmetricDram = 4,
    }
}
