//! `eshmem esdk`, and what its folder's scripts and library start.

mod folder;
mod server;
mod tools;

pub use folder::create;
pub use server::serve;
pub use tools::Tool;
