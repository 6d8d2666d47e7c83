//! The eSDK's e-hal and e-loader, over a [running job](eshmem_host::RunningJob).
//!
//! A host program links a small C library, which any C compiler builds in a moment, on a board too.
//! That library starts a [`Server`] in another process, and sends it a request for each access. Both
//! map shared DRAM, so the program's own pointers into it work.
//!
//! This crate serves the `eshmem` command, and may change in any release.

mod dram;
mod pace;
mod protocol;
mod server;

pub use dram::{DramFile, DramWindow};
pub use protocol::Connection;
pub use server::Server;

macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name)))),*]
    };
}

/// The names and texts of the headers that host programs include.
pub const HEADERS: &[(&str, &str)] = files!("include": "e-hal.h", "e-hal-types.h", "e-loader.h");

/// Those of the C library's sources. They need `ESHMEM_COMMAND`: the command's path, as a string.
pub const SOURCES: &[(&str, &str)] = files!(
    "c": "internal.h", "connection.c", "platform.c", "transfer.c", "control.c", "shared_memory.c",
    "time.c"
);
