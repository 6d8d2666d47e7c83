//! The second layer: how one PE reaches another's memory.
//!
//! [`Transport`] is the seam. The API moves data only through it, and [`Backend`] picks the
//! implementation when the crate is compiled, so the seam costs nothing.

pub mod cell;
pub mod mesh;
pub mod number;
pub mod pe;
pub mod seam;

pub use seam::Transport;

/// The transport that this build uses.
pub type Backend = mesh::Mesh;
