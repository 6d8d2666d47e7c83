//! The error that the heaps of both back ends give.

use core::fmt;

/// The error of a collective allocation for which some PE has no room. Every PE gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutOfMemory;

impl fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("not enough free memory on every PE")
    }
}

impl core::error::Error for OutOfMemory {}
