//! Why a link fails.

use std::{fmt, io, path::PathBuf};

use crate::Layout;

/// Why a program could not be linked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// A file could not be read or written, or lld could not be started.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was being done.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// lld refused the program, in these words.
    #[error("{0}")]
    Lld(String),
    /// The arguments or lld's output are not those of an eshmem program.
    #[error("cannot link this input: {0}")]
    Input(String),
    /// A function, or a static, holds something that has no Epiphany form.
    #[error("cannot translate `{function}`: {reason}")]
    Untranslatable {
        /// Its demangled name.
        function: String,
        /// What it holds, and where.
        reason: String,
    },
    /// A pass broke an invariant of the link stage's own form of code.
    #[error(
        "this is a fault in eshmem: after the pass `{pass}` on `{function}`, {reason}\n{listing}"
    )]
    Invalid {
        /// The pass's name.
        pass: &'static str,
        /// The function's demangled name.
        function: String,
        /// What is wrong, and where.
        reason: String,
        /// The function as the pass left it.
        listing: String,
    },
    /// The program does not fit in a core's SRAM.
    #[error("{0}")]
    SramOverflow(Overflow),
    /// A section that has a fixed address does not fit there.
    #[error("the section {0}: make the program smaller, or move some of it to another section")]
    Collision(String),
    /// The program does not fit in shared DRAM.
    #[error("the program needs {0} bytes of shared DRAM, which has 32 MiB; shrink its statics")]
    DramOverflow(u64),
}

/// What fills the SRAM of a program that does not fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overflow {
    /// Bytes of code and data in SRAM.
    pub used: u32,
    /// Bytes that the stack needs.
    pub stack: u32,
    /// Bytes that were to stay free for the heaps, with the runtime's tables.
    pub heap: u32,
    /// The layout that was tried.
    pub layout: Layout,
    /// The names and sizes of the biggest functions and statics in SRAM, biggest first.
    pub biggest: Vec<(String, u32)>,
    pub(crate) frames: Vec<BigFrame>,
}

/// A big frame in the deepest chain of calls.
#[derive(Clone, Debug)]
pub(crate) struct BigFrame {
    pub function: String,
    pub bytes: u32,
    /// The name of its biggest variable, and a place that uses it.
    pub variable: Option<String>,
    pub used_at: Option<String>,
}

impl fmt::Display for BigFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the frame of `{}` takes {} bytes", self.function, self.bytes)?;
        match (&self.variable, &self.used_at) {
            (Some(name), Some(place)) => {
                write!(f, "; its biggest variable is `{name}`, used {place}")
            }
            (Some(name), None) => write!(f, "; its biggest variable is `{name}`"),
            (None, Some(place)) => write!(f, "; its biggest variable is used {place}"),
            (None, None) => Ok(()),
        }
    }
}

impl fmt::Display for Overflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { used, stack, heap, layout, biggest, frames } = self;
        let size = eshmem_contract::memory::SRAM_SIZE;
        writeln!(
            f,
            "the program does not fit in a core's {size} bytes of SRAM: \
             it needs {used} for code and data and {stack} for the stack"
        )?;
        if *heap > 0 {
            writeln!(f, "`--heap` asks for {heap} more, with the runtime's tables")?;
        }
        frames.iter().try_for_each(|frame| writeln!(f, "{frame}"))?;
        writeln!(f, "its biggest symbols are:")?;
        for (name, size) in biggest {
            writeln!(f, "{size:>9}  {name}")?;
        }
        f.write_str(match layout {
            _ if *stack > size / 2 && *stack > *used => {
                "the stack must lie in SRAM: make the big local variables smaller, or keep their \
                 data in DRAM, with `malloc` in C and `dram!` in Rust"
            }
            Layout::Sram => {
                "try `--opt-level z` for smaller code, `--layout cold-in-dram` to move cold code \
                 and constants to shared DRAM, or `--layout all-in-dram` to move all code there; \
                 with no `--layout`, only the coldest parts move"
            }
            Layout::Auto | Layout::AllInDram if *heap > 0 && used + stack <= size => {
                "code and constants are in shared DRAM already: ask for less with `--heap`, or \
                 shrink the statics and the local variables"
            }
            Layout::ColdInDram => {
                "try `--opt-level z` for smaller code, or `--layout all-in-dram` to move all code \
                 to shared DRAM"
            }
            Layout::Auto | Layout::AllInDram => {
                "code and constants are in shared DRAM already: shrink the statics and the local \
                 variables, or keep big data in DRAM"
            }
        })
    }
}

impl LinkError {
    pub(crate) fn io(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }
}
