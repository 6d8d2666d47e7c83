//! What the self-test runs besides `tests/programs`.

/// The name of each ELF file, its source, and options for `eshmem build`.
pub const MORE_PROGRAMS: [(&str, &str, &[&str]); 5] = [
    ("c_library", "tests/c/services.c", &[]),
    ("c_sleep", "tests/c/clocks.c", &[]),
    ("c_transfers", "tests/c/transfers.c", &[]),
    ("code_in_dram", "tests/programs/src/bin/small.rs", &["--layout", "all-in-dram"]),
    ("cold_code_in_dram", "tests/programs/src/bin/printing.rs", &["--layout", "cold-in-dram"]),
];
