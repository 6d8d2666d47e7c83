//! What an instruction means to OpenSHMEM, told from the roles of the runtime's lines that led to it.

use eshmem_contract::role::Role as Marked;
use eshmem_host::{Backtrace, Frame};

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
    /// It works for a collective, a heap or MPI, even if its purpose is to synchronise.
    pub is_internal: bool,
    pub is_lock: bool,
    pub is_collective: bool,
    /// It is in a collective whose data may arrive before its receiver has called it.
    pub is_eager: bool,
    /// It is part of one of the library's accesses to DRAM, which a quiet completes.
    pub is_dram_call: bool,
    /// The first and last doubleword of its DMA transfers may hold bytes that it ignores.
    pub reads_around: bool,
    /// It is in a routine of assembly, such as a copy loop.
    pub is_bulk: bool,
    /// The source asks for this very value. Compilers load undefined padding and payloads freely.
    pub needs_value: bool,
    pub is_in_library: bool,
    /// That library is e-lib.
    pub is_elib: bool,
    /// The program's own line is in C or C++.
    pub is_c: bool,
    /// That line is known exactly.
    pub has_line: bool,
    /// It runs on behalf of a collective or a message, as an operator of the program's does.
    pub is_called_back: bool,
}

impl Role {
    /// `is_poll` says whether it is a load in a loop that waits for its value to change.
    pub fn of(backtrace: &Backtrace, is_poll: impl FnOnce() -> bool) -> Self {
        let roles = backtrace.roles();
        let purpose = if roles.has(Marked::Synchronising) {
            Purpose::Synchronising
        } else if roles.has(Marked::Internal) {
            Purpose::Internal
        } else if roles.has(Marked::NonBlocking) {
            Purpose::NonBlocking
        } else if is_poll() {
            Purpose::Synchronising
        } else {
            Purpose::Data
        };
        let clearing = if roles.has(Marked::Resizes) {
            Clearing::Resized
        } else if roles.has(Marked::LeavesUndefined) {
            Clearing::Undefined
        } else {
            Clearing::Zeros
        };
        let is_c = backtrace.own_frame().is_some_and(|own| !own.file.ends_with(".rs"));
        let is_bulk = backtrace.0.first().is_some_and(|frame| frame.file.is_empty());
        let needs_value = match backtrace.library_call() {
            // C++'s library loads both halves of a union, and then chooses.
            None if is_c => backtrace.0.first() == backtrace.own_frame(),
            None => backtrace.0.iter().any(|frame| frame.short_name() == "read_volatile"),
            Some(_) => roles.has(Marked::FetchesValue),
        };
        Self {
            purpose,
            clearing: roles.has(Marked::Clears).then_some(clearing),
            is_quiet: roles.has(Marked::Quiet),
            is_signal: roles.has(Marked::Signal),
            is_guarded: roles.has(Marked::AtomicUpdate),
            is_collective: roles.has(Marked::Rendezvous),
            is_eager: roles.has(Marked::Eager),
            is_dram_call: roles.has(Marked::Dram),
            reads_around: roles.has(Marked::ReadsAround),
            is_bulk,
            is_internal: roles.has(Marked::Internal),
            is_lock: roles.has(Marked::Lock),
            is_in_library: backtrace.library_call().is_some(),
            is_elib: roles.has(Marked::Elib),
            is_c,
            is_called_back: false,
            has_line: backtrace.own_frame().is_some_and(|own| own.line != 0 && !own.is_approximate),
            needs_value: needs_value && !is_bulk && purpose == Purpose::Data,
        }
    }
}

pub fn is_waiting(backtrace: &Backtrace) -> bool {
    backtrace.roles().has(Marked::Wait)
}

/// The library call that a trace shows for an instruction.
pub fn traced_call(backtrace: &Backtrace) -> Option<&Frame> {
    let is_closure = |call: &Frame| call.short_name().starts_with('{');
    // One with no file is arithmetic that the link stage has supplied.
    backtrace.library_call().filter(|call| {
        !call.roles.has(Marked::Accessor) && !is_closure(call) && !call.file.is_empty()
    })
}
