//! `eshmem esdk`, and what its folder's scripts and library start.

mod folder;
mod server;
mod tools;

pub use folder::create;
pub use server::serve;
pub use tools::Tool;

/// Holds the options of `eshmem run` for a host program's chip.
const OPTIONS_VARIABLE: &str = "ESHMEM_OPTIONS";
