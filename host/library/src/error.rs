//! What keeps a program from running. How a run ends is an [`Ending`](crate::Ending) instead.

use std::io;
use std::path::PathBuf;

use crate::{ChipError, Mesh, MeshError, Outcome, Workgroup};

/// Why a job cannot start, go on, or give a result.
#[allow(missing_docs)]
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot load {name}")]
    Program { name: String, source: ProgramError },
    #[error(transparent)]
    Mesh(#[from] MeshError),
    #[error("a job needs at least one PE")]
    NoPes,
    #[error("{pes} PEs do not fit the {cores} cores of the mesh; use fewer PEs or a larger mesh")]
    TooManyPes { pes: usize, cores: usize },
    #[error("there is no PE {pe} in a job of {pes}")]
    NoSuchPe { pe: usize, pes: usize },
    #[error(
        "a {}x{} mesh has no group of {}x{} cores at row {}, column {}",
        mesh.rows(), mesh.columns(), group.rows, group.columns, group.row, group.column
    )]
    NoSuchWorkgroup { group: Workgroup, mesh: Mesh },
    #[error(
        "the table of {pes} PEs needs {needed} bytes of SRAM, and the program leaves {free}; \
         use fewer PEs or a smaller program"
    )]
    NoRoomForPeTable { pes: usize, needed: usize, free: u32 },
    #[error(
        "{name} has {bytes} bytes of static variables in DRAM for each PE, and the 32 MiB have room \
         for {most} such copies, not {pes}; use fewer PEs or smaller variables"
    )]
    NoRoomForStatics { name: String, bytes: usize, pes: usize, most: usize },
    #[error("{name} keeps symmetric data in DRAM, and so cannot share a job with another program")]
    SymmetricDramNotAlone { name: String },
    #[error("the program's arguments do not fit the shared DRAM that it leaves free")]
    NoRoomForArguments,
    #[error("{name} was not built by eshmem, and its start-up code takes no arguments")]
    ArgumentsNotTaken { name: String },
    #[error(
        "{name} has contents for address {address:#010x}, which is neither in a core of this mesh \
         nor in shared DRAM; link it with a script for the Parallella"
    )]
    OutsideMesh { name: String, address: u32 },
    #[error(
        "{name} and another program of the job have different contents for {address:#010x}; \
         build them together, or link each for its own part of shared DRAM"
    )]
    ProgramsOverlap { name: String, address: u32 },
    #[error(
        "{first} and {second} use SHMEM, but were not built together: {difference}. Give their \
         sources to one command, as in `eshmem build a.rs : b.rs`, or to `eshmem_build::kernels`"
    )]
    ProgramsDisagree { first: String, second: String, difference: String },
    #[error("the program has no variable called `{name}`; {}", suggest(similar))]
    UnknownSymbol { name: String, similar: Vec<String> },
    #[error("`{name}` could be any of {}; give the whole path", paths.join(", "))]
    AmbiguousSymbol { name: String, paths: Vec<String> },
    #[error("`{name}` has no size, or lies outside SRAM and DRAM, so it holds no data")]
    NotAVariable { name: String },
    #[error("`{name}` is not an address and a count of bytes; write it like 0x7000:16")]
    NotARange { name: String },
    #[error(
        "the {size} bytes at {address:#x} lie neither within a core's SRAM nor within shared DRAM"
    )]
    NoMemoryThere { address: u32, size: u32 },
    #[error("{given} bytes do not fit `{name}`, which holds {size}")]
    DataTooBig { name: String, given: usize, size: u32 },
    #[error("the program's start-up code would clear `{name}`; give it a value other than zero")]
    ClearedAtStart { name: String },
    #[error("`{name}` was not collected from this PE")]
    NotCollected { name: String },
    #[error("the {size} bytes of `{name}` cannot be read as `{wanted}`")]
    WrongType { name: String, size: usize, wanted: &'static str },
    #[error("`{name}` has {length} such elements, and the access needs {end}")]
    OutOfBounds { name: String, end: usize, length: usize },
    #[error("`{name}` is not a queue to the {to}; declare it alike for the host and the kernel")]
    NotAQueue { name: String, to: &'static str },
    #[error("an item of `{name}` has {size} bytes, and `{given}` has {given_size}")]
    WrongItem { name: String, size: usize, given: &'static str, given_size: usize },
    #[error(
        "the queues of {pes} PEs need {needed} bytes of shared DRAM, and the program leaves {free}; \
         give them fewer or smaller items"
    )]
    NoRoomForQueues { pes: usize, needed: u64, free: u32 },
    /// There is a diagnosis if no PE can go on without the host.
    #[error(
        "`{name}` of PE {pe} stays full; take the PE's results before sending it more{}",
        below(diagnosis.as_deref().unwrap_or_default())
    )]
    QueueFull { name: String, pe: usize, diagnosis: Option<String> },
    #[error("`{name}` of PE {pe} has been closed, so nothing more can be sent")]
    QueueClosed { name: String, pe: usize },
    #[error("PE {pe} has exited with status {status}, so nothing more passes through `{name}`")]
    PeExited { name: String, pe: usize, status: i32 },
    #[error("timed out waiting for {waiting_for}")]
    TimedOut { waiting_for: String },
    #[error("the host waits for {waiting_for}, which can never come{}", below(diagnosis))]
    Stuck { waiting_for: String, diagnosis: String },
    #[error("the job has ended with status {}{}", .0.status(), below(&.0.diagnosis()))]
    Ended(Box<Outcome>),
    #[error("cannot write the program's output")]
    Output(#[source] io::Error),
    #[error(transparent)]
    Chip(#[from] ChipError),
}

/// A diagnosis, as the further lines of a message.
fn below(diagnosis: &str) -> String {
    diagnosis.lines().flat_map(|line| ["\n", line]).collect()
}

fn suggest(similar: &[String]) -> String {
    match similar {
        [] => "one that the program never uses is left out of it".to_owned(),
        _ => format!("did you mean {}?", similar.join(" or ")),
    }
}

/// What is wrong with an ELF file.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProgramError {
    #[error(
        "it is not an ELF file; `eshmem build` makes one from a project or a .rs, .c or .cpp file"
    )]
    NotElf,
    #[error("it is built for {machine}, not for the Epiphany; build it with `eshmem build`")]
    Foreign { machine: String },
    #[error("it is an object file or a library; link it into a program first")]
    NotLinked,
    #[error("it is truncated or damaged ({0}); build or copy it again")]
    Damaged(String),
    #[error(
        "it has nothing for address 0, where a core starts; link it with a script for the \
         Parallella, such as the eSDK's fast.ldf"
    )]
    NoStart,
    #[error("it is larger than the limit of {} MiB", limit >> 20)]
    FileTooBig { limit: usize },
    #[error(
        "it is too big: {size} bytes at {address:#x} pass the end of {memory} by {excess}; \
         make it smaller or link it with another layout"
    )]
    TooBig { address: u32, size: u64, memory: &'static str, excess: u64 },
    #[error("it was built by a newer eshmem; update this one, or build the program again")]
    TooNew,
    #[error("it joins the S-records of several programs; load each from a file of its own")]
    Joined,
}
