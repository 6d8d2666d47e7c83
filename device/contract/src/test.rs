//! How a program built as tests tells the host about them.
//!
//! Each test has a static that points to its function. The static's symbol is [`PREFIX`] and four
//! fields: the test's path; its number of PEs, if it names one; `ignore`, if it is ignored; and `!`
//! with the expected text, if it should panic.

/// What a test's symbol starts with.
pub const PREFIX: &str = "__eshmem_test ";

/// What stands between the fields.
pub const SEPARATOR: &str = ";";

/// The variable in which the host puts the address of one test's static.
pub const CHOSEN: &str = "__eshmem_chosen_test";

/// With this in its environment, a program for a cluster prints each test's four fields and a NUL.
pub const LIST_VARIABLE: &str = "ESHMEM_LIST_TESTS";

/// Given this and a test's four fields as its arguments, such a program runs that test.
pub const RUN_OPTION: &str = "--eshmem-test";
