//! The link stage: links RV32 objects with lld, then translates them into an Epiphany ELF file.
//!
//! `docs/link-stage.md` describes the passes, the registers and the memory layouts.

pub mod assembly;
mod budget;
mod builtins;
mod debug;
mod error;
pub mod esdk;
mod flow;
mod heat;
mod image;
mod ir;
mod lift;
mod lines;
mod lld;
mod loops;
mod machine;
mod optimise;
mod output;
mod pipeline;
mod place;
mod print;
mod program;
mod registers;
mod routine;
mod share;
mod source;
#[cfg(test)]
mod text_tests;
mod together;
mod verify;
mod webs;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

pub use error::{LinkError, Overflow};
pub use pipeline::Dump;
pub use place::Moved;
pub use place::fit::{AMPLE_HEAP, LEAST_HEAP};
pub use share::SymmetricDram;
pub use together::build_together;

/// The option of LLVM's that programs need if they are built together.
pub const KEEP_STATICS_APART: &str = "-riscv-enable-global-merge=false";

/// Where code and constants live. Statics, the heap and the stack are always in SRAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// What only panics need is in shared DRAM, and so is the coldest of what SRAM has no room for.
    #[default]
    Auto,
    /// Everything is in SRAM.
    Sram,
    /// Cold code and constants are in shared DRAM.
    ColdInDram,
    /// All compiled code and constants are in shared DRAM.
    AllInDram,
}

/// How to link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The path of `rust-lld`.
    pub lld: PathBuf,
    /// Where code and constants live.
    pub layout: Layout,
    /// Prefer small code to fast code.
    pub optimise_for_size: bool,
    /// Where the LLVM IR that the code is generated from will lie, as text, once lld has run: a
    /// file, or a folder with one. With it, inner loops are unrolled.
    pub llvm_ir: Option<PathBuf>,
    /// The bytes of SRAM that the heaps need. Without it, a program that has one does not grow.
    pub heap: Option<u32>,
    /// Without `heap`, whether code moves to DRAM when it fits but leaves a symmetric heap under 4 KiB.
    pub makes_room_for_heap: bool,
    /// The record of a run, which tells what is hot better than an estimate does.
    pub heat: Option<PathBuf>,
    /// Keep variables where the compiler has put them, and add what GDB needs.
    pub for_debugging: bool,
    /// Check the code after each pass. Debug builds of this crate do by default.
    pub verifies: bool,
    /// What to print to standard error on the way.
    pub dump: Option<Dump>,
    /// The path that [`build_together`] has given, if the program is one of several.
    pub together: Option<PathBuf>,
    /// Which statics go to each PE's share of DRAM. The runtime must have been built for that.
    pub symmetric_dram: Option<SymmetricDram>,
    /// What the program asks of the eSDK's linker scripts.
    pub esdk: esdk::Options,
}

impl Options {
    /// Fast code, in the default layout.
    pub fn new(lld: impl Into<PathBuf>) -> Self {
        Self {
            lld: lld.into(),
            layout: Layout::default(),
            optimise_for_size: false,
            llvm_ir: None,
            heap: None,
            makes_room_for_heap: false,
            heat: None,
            for_debugging: false,
            verifies: cfg!(debug_assertions),
            dump: None,
            together: None,
            symmetric_dram: None,
            esdk: esdk::Options::default(),
        }
    }

    /// Whether blocks of code and single constants may leave the memory that the script gives them.
    /// GDB's view needs functions and sections whole.
    fn moves_parts(&self) -> bool {
        self.layout != Layout::Sram && !self.for_debugging
    }
}

/// What a link made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The ELF file.
    pub output: PathBuf,
    /// Bytes of code and data in each core's SRAM.
    pub sram_bytes: u32,
    /// Bytes of code and data in shared DRAM.
    pub dram_bytes: u32,
    /// Bytes reserved for the stack.
    pub stack_bytes: u32,
    /// What has gone to DRAM to make it fit.
    pub moved: Option<Moved>,
    /// What lld warned of.
    pub warnings: String,
    /// What became of each loop that would be quicker unrolled.
    pub notes: Vec<String>,
}

/// Links as a GNU-flavoured lld would with these `arguments`, and writes an Epiphany ELF file.
pub fn link(arguments: &[OsString], options: &Options) -> Result<Report, LinkError> {
    let mut agreement = together::agreement(options.together.as_deref())?;
    let lld::Linked { bytes, alignments, output, warnings, listing } =
        share::run_lld(arguments, options, &agreement.script)?;
    let mut image = image::Image::read(&bytes, alignments, options.moves_parts())?;
    assembly::prepare(&mut image, options.esdk.llvm_ir.as_deref().and_then(read_llvm_ir));
    agreement.apply(&mut image);
    let llvm_ir = options.llvm_ir.as_deref().and_then(read_llvm_ir);
    let (output::Output { bytes, sram_bytes, dram_bytes, stack_bytes, moved, .. }, notes) =
        budget::translate(&image, llvm_ir.as_deref(), options)?;
    if let Some(path) = &options.together {
        together::report(path, &image, &listing, &bytes)?;
    }
    std::fs::write(&output, bytes).map_err(LinkError::io("write", &output))?;
    Ok(Report { output, sram_bytes, dram_bytes, stack_bytes, moved, warnings, notes })
}

/// Objects that were compiled apart have none.
fn read_llvm_ir(path: &Path) -> Option<String> {
    let in_folder = path.read_dir().ok().and_then(|mut files| Some(files.next()?.ok()?.path()));
    std::fs::read_to_string(in_folder.as_deref().unwrap_or(path)).ok()
}
