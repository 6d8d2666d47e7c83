//! The second layer on a cluster: MPI's one-sided communication.

pub mod job;
pub mod mesh;
mod one_sided;
pub mod window;

#[path = "../../transport/cell.rs"]
pub mod cell;
#[path = "../../transport/number.rs"]
pub mod number;
#[path = "../../transport/pe.rs"]
pub mod pe;
#[path = "../../transport/seam.rs"]
pub mod seam;

pub use seam::Transport;

/// The transport that this build uses.
pub type Backend = one_sided::OneSided;
