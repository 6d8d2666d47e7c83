//! Runs a case on the device.

#![no_std]

use core::fmt::{Result, Write};

/// The host's standard output.
pub struct Output;

impl Write for Output {
    fn write_str(&mut self, text: &str) -> Result {
        eshmem::print!("{text}");
        Ok(())
    }
}

/// A program that prints what one case writes.
#[macro_export]
macro_rules! program {
    ($($case:ident)::+) => {
        #[eshmem::main]
        fn main(_: eshmem::Shmem) {
            assert!(corpus_cases::$($case)::+(&mut $crate::Output).is_ok());
        }
    };
}
