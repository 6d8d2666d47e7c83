//! What a model of the chip can tell, and silicon cannot.

use std::ops::Range;

use eshmem_emulator::{Emulator, HostAccess, Passed, Poll, Probe, StackBounds};

/// A look inside the cores, which adds backtraces and catches deadlocks and stack overflows.
///
/// A chip that gives this has a clock that stands still between waits. So it also lets the host
/// account for its own time.
pub trait Inspect {
    /// Makes a stack overflow a fault on `core`, until the next reset.
    fn guard_stack(&mut self, core: usize, bounds: StackBounds);

    /// Makes a write through NULL or over `core`'s `code` a fault, until the next reset.
    fn guard_code(&mut self, core: usize, code: Vec<Range<u32>>);

    /// Has values read out as `core` passes these points, until the next reset.
    fn set_probes(&mut self, core: usize, probes: Vec<Probe>);

    /// Drops the guards, the probes and the open calls of `core`, which is to start afresh.
    fn forget_program(&mut self, _core: usize) {}

    /// The logged probes that cores have passed since the last call, with causes before effects.
    fn take_log(&mut self) -> Vec<Passed>;

    /// The calls and interrupted instructions that `core` has yet to return to, innermost first.
    fn callers(&mut self, core: usize) -> Vec<u32>;

    /// Whether every core is halted, idle, or in a loop that no core will end. `clock` has a bit for
    /// each timer's interrupt whose handler is known to end no wait.
    fn is_deadlocked(&mut self, clock: u32) -> bool;

    /// For each core that would loop for ever if no other did more, what it polls.
    fn polls(&mut self) -> Vec<Option<Vec<Poll>>>;

    /// The core that has set the lock at a global `address`, if that is known.
    fn last_setter(&self, address: u32) -> Option<usize>;

    /// The cycles that a board's host would take for `length` bytes at a global `address`.
    fn access_cycles(&self, access: HostAccess, address: u32, length: usize) -> u64;

    /// Moves the clock of a chip that is [stuck](crate::Event::Stuck).
    fn skip(&mut self, cycles: u64);
}

impl Inspect for Emulator {
    fn guard_stack(&mut self, core: usize, bounds: StackBounds) {
        Emulator::guard_stack(self, core, bounds);
    }

    fn guard_code(&mut self, core: usize, code: Vec<Range<u32>>) {
        Emulator::guard_code(self, core, code);
    }

    fn set_probes(&mut self, core: usize, probes: Vec<Probe>) {
        Emulator::set_probes(self, core, probes);
    }

    fn forget_program(&mut self, core: usize) {
        Emulator::forget_program(self, core);
    }

    fn take_log(&mut self) -> Vec<Passed> {
        Emulator::take_log(self)
    }

    fn callers(&mut self, core: usize) -> Vec<u32> {
        Emulator::callers(self, core)
    }

    fn is_deadlocked(&mut self, clock: u32) -> bool {
        Emulator::is_deadlocked(self, clock)
    }

    fn polls(&mut self) -> Vec<Option<Vec<Poll>>> {
        Emulator::polls(self)
    }

    fn last_setter(&self, address: u32) -> Option<usize> {
        Emulator::last_setter(self, address)
    }

    fn access_cycles(&self, access: HostAccess, address: u32, length: usize) -> u64 {
        Emulator::access_cycles(self, access, address, length)
    }

    fn skip(&mut self, cycles: u64) {
        Emulator::skip(self, cycles);
    }
}
