//! The `eshmem` command.

fn main() {}
