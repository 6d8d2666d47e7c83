//! `eshmem debug`: its protocol on a socket, and under `--full` real GDB.

#[path = "../support/mod.rs"]
mod support;

mod protocol;
mod sessions;
