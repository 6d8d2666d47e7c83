//! What an instruction means to OpenSHMEM, told from the runtime's functions that it lies in.
//!
//! This is the one place that knows the runtime's files and functions by name.

use eshmem_host::{Backtrace, Frame};

/// The static that a fence reads, since the mesh itself needs no instruction for one.
pub const FENCE_MARK: &str = "::FENCE_MARK";

/// Parts of paths under which the library sees its transfers through by itself.
const SELF_CONTAINED: [&str; 6] =
    ["/collective", "/reduce.rs", "/team.rs", "/heap", "/message/", "/mpi/"];
const SYNCHRONISING_FILES: [&str; 3] = ["/atomic", "/lock.rs", "/wait.rs"];
const WAITS: [&str; 7] = ["poll", "wait", "await", "contend", "next_idle", "watch", "queue_up"];
/// Calls that only look a value up, and are no more than the program's own computing.
const ACCESSORS: [&str; 14] = [
    "my_pe",
    "n_pes",
    "pe",
    "pes",
    "world",
    "rank",
    "size",
    "load",
    "store",
    "deref",
    "deref_mut",
    "fma",
    "shmem_my_pe",
    "shmem_n_pes",
];

/// What kind of loads and stores an instruction makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The program's own, or those of a put or a get.
    #[default]
    Data,
    /// The copy behind a non-blocking put or get.
    NonBlocking,
    /// Atomics, locks, signals, waits and tests.
    Synchronising,
    /// Those of collectives, the heaps and MPI.
    Internal,
}

/// What a write that clears a new block of the symmetric heap promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clearing {
    Zeros,
    /// Nothing: C's `shmem_malloc` leaves a block undefined.
    Undefined,
    /// The block has changed its size or place.
    Resized,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Role {
    pub purpose: Purpose,
    pub clearing: Option<Clearing>,
    pub is_quiet: bool,
    /// A signal follows the data that was put before it.
    pub is_signal: bool,
    /// It is part of an atomic update.
    pub is_guarded: bool,
    pub is_collective: bool,
    /// It is in a collective whose data may arrive before its receiver has called it.
    pub is_eager: bool,
    /// It is part of one of the library's accesses to DRAM, which a quiet completes.
    pub is_dram_call: bool,
    /// It is in a routine of assembly, such as a copy loop.
    pub is_bulk: bool,
    /// The source asks for this very value. Compilers load undefined padding and payloads freely.
    pub needs_value: bool,
}

impl Role {
    pub fn of(backtrace: &Backtrace) -> Self {
        let in_file =
            |part: &str| backtrace.library_frames().any(|frame| frame.file.contains(part));
        let call = backtrace.library_call();
        let called = call.map_or("", Frame::short_name);
        let is_session =
            call.is_some_and(|call| call.file.ends_with("/session.rs")) && called != "session";
        let is_confirming = in_function(backtrace, &["confirm", "finish"]);
        let is_polling = in_function(backtrace, &["poll"]);
        // C's atomic fetches are gets under another name.
        let is_fetch = called.contains("_fetch");
        let purpose = if is_polling
            || is_fetch
            || SYNCHRONISING_FILES.into_iter().any(in_file)
            || is_signalling(backtrace)
        {
            Purpose::Synchronising
        } else if SELF_CONTAINED.into_iter().any(in_file) || is_confirming {
            Purpose::Internal
        } else if is_session || called.ends_with("_nbi") {
            Purpose::NonBlocking
        } else {
            Purpose::Data
        };
        let clearing = if in_function(backtrace, &["resize"]) {
            Clearing::Resized
        } else if ["shmem_malloc", "shmem_align", "shmalloc", "shmemalign"]
            .iter()
            .any(|name| called.starts_with(name))
        {
            Clearing::Undefined
        } else {
            Clearing::Zeros
        };
        let clears = backtrace
            .library_frames()
            .any(|frame| frame.short_name().starts_with("clear") && frame.file.contains("/heap"));
        let is_c = backtrace.own_frame().is_some_and(|own| !own.file.ends_with(".rs"));
        let is_bulk = backtrace.0.first().is_some_and(|frame| frame.file.is_empty());
        let needs_value = match call {
            None if is_c => true,
            None => backtrace.0.iter().any(|frame| frame.short_name() == "read_volatile"),
            Some(call) => {
                called.ends_with("_g") || called == "load" && call.file.ends_with("/dram.rs")
            }
        };
        Self {
            purpose,
            clearing: clears.then_some(clearing),
            is_quiet: in_function(backtrace, &["quiet", "pe_quiet", "barrier", "unlock"]),
            is_signal: is_signalling(backtrace),
            is_guarded: in_file("/atomic_guard.rs"),
            is_collective: in_file("eshmem/src/collective/"),
            is_eager: in_file("eshmem/src/collective/eager.rs"),
            is_dram_call: in_file("/dram.rs"),
            is_bulk,
            needs_value: needs_value && !is_bulk && purpose == Purpose::Data,
        }
    }
}

/// Whether one of the library's functions in `backtrace` has a name that starts so.
fn in_function(backtrace: &Backtrace, starts: &[&str]) -> bool {
    backtrace
        .library_frames()
        .any(|frame| starts.iter().any(|start| frame.short_name().starts_with(start)))
}

/// Whether it works on a signal's word, and not on the data that goes with it.
fn is_signalling(backtrace: &Backtrace) -> bool {
    backtrace
        .library_frames()
        .any(|frame| frame.file.ends_with("/signal.rs") && !frame.short_name().starts_with("put"))
}

pub fn is_waiting(backtrace: &Backtrace) -> bool {
    // The barrier is assembly, which has no lines that could set its polling apart.
    let is_barrier =
        |frame: &Frame| frame.file.is_empty() && frame.function.contains("::barrier::");
    in_function(backtrace, &WAITS) || backtrace.library_frames().any(is_barrier)
}

/// The library call that a trace shows for an instruction.
pub fn traced_call(backtrace: &Backtrace) -> Option<&Frame> {
    let is_accessor = |call: &Frame| {
        let is_dram = call.file.ends_with("/dram.rs");
        !is_dram && ACCESSORS.contains(&call.short_name())
            || call.file.ends_with("/pe.rs")
            || call.short_name().starts_with('{')
    };
    // One with no file is arithmetic that the link stage has supplied.
    backtrace.library_call().filter(|call| !is_accessor(call) && !call.file.is_empty())
}
