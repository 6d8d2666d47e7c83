//! What has left SRAM to make a program fit.

use std::fmt;

/// How many names the one line has room for.
const NAMES_SHOWN: usize = 3;

/// The code and the constants that have gone to DRAM, beside what only panics need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Moved {
    /// Bytes of code.
    pub code: u32,
    /// Bytes of constants.
    pub constants: u32,
    /// The functions and constants that they belong to, those with the most bytes first.
    pub names: Vec<String>,
    /// Whether a constant among them has a name, as only those do that other PEs may read.
    pub has_named_constant: bool,
    /// Whether some of it may be run or read again and again.
    pub has_repeated: bool,
    /// The program's cycles by its heat, as a multiple of those with everything in SRAM.
    pub slowdown: f32,
    /// The SRAM that code and constants could have.
    pub(crate) room: u32,
}

impl fmt::Display for Moved {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("to make room in SRAM, ")?;
        match (self.code, self.constants) {
            (code, 0) => write!(f, "{code} bytes of code")?,
            (0, constants) => write!(f, "{constants} bytes of constants")?,
            (code, constants) => write!(f, "{code} bytes of code and {constants} of constants")?,
        }
        f.write_str(" moved to DRAM, which is over 100 times slower")?;
        for (index, name) in self.names.iter().take(NAMES_SHOWN).enumerate() {
            write!(f, "{} `{name}`", if index == 0 { ": from" } else { "," })?;
        }
        if let Some(more @ 1..) = self.names.len().checked_sub(NAMES_SHOWN) {
            write!(f, " and {more} more")?;
        }
        let warning = if self.has_repeated { ", and some of it may be hot" } else { "" };
        write!(f, "{warning}; `eshmem size` lists it")
    }
}
