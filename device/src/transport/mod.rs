//! The second layer: how one PE reaches another's memory.
//!
//! [`Transport`] is the seam. The API moves data only through it, and [`Backend`] picks the
//! implementation when the crate is compiled, so the seam costs nothing.

pub mod cell;
pub mod mesh;
pub mod number;
pub mod pe;
pub mod seam;
#[cfg(symmetric_dram)]
pub mod share;

pub use seam::Transport;

/// The transport that this build uses.
#[cfg(not(symmetric_dram))]
pub type Backend = mesh::Mesh;
/// The transport that this build uses.
#[cfg(symmetric_dram)]
pub type Backend = share::Shares;
