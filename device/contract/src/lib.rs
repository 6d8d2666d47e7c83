//! What device code, the link stage and the host agree on.
//!
//! Built ELF files outlive the release that made them, so [`Versions`] covers all of it:
//! add to a format freely, and raise its version to change anything else.

#![no_std]

pub mod c_library;
pub mod float;
pub mod launch;
pub mod mailbox;
pub mod memory;
pub mod movable;
pub mod opcode;
pub mod panic;
pub mod piece;
pub mod probe;
pub mod queue;
pub mod role;
pub mod share;
pub mod shortage;
pub mod size;
pub mod spec;
pub mod test;

/// The unloaded ELF section that holds a program's [`Versions`]. Only eshmem programs have it.
///
/// A further word gives the bytes of state for each PE, from the PE table up to the heap.
pub const VERSIONS_SECTION: &str = ".eshmem.versions";

/// The formats that a program was built against, as little-endian words.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versions {
    /// The version of [`launch`].
    pub launch: u32,
    /// The version of [`mailbox`] and [`piece`].
    pub mailbox: u32,
}

impl Versions {
    /// What this release writes, and the newest that it reads.
    pub const CURRENT: Self = Self { launch: 2, mailbox: 1 };
}
