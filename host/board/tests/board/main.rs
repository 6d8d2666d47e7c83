//! The board code, with only the kernel's side replaced.

#[path = "../../../library/tests/support/mod.rs"]
mod elf;

mod drivers;
mod failures;
mod mapped_file;
mod parallella;
mod unreliable;
