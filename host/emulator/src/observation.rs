//! What the emulator can tell of a run. None of it changes a cycle.

use std::ops::Range;

use crate::chip::Survey;
use crate::{Count, Emulator};

/// How much [`Emulator::take_events`] gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Detail {
    /// No events.
    #[default]
    Nothing,
    /// All but [`Event::Issue`] and [`Event::Counted`].
    Accesses,
    /// All of them, which is several times slower.
    Instructions,
}

/// Something that a core did. Each core's events come in order, and so do all accesses to a word.
/// A core that spins on its own unchanged memory leaves out whole turns of its loop.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The events up to the next of these are this core's.
    Core(usize),
    Issue {
        pc: u32,
        cycle: u64,
    },
    /// What the latest [`Issue`](Self::Issue) adds to a count. A pair goes to its FPU instruction,
    /// and the turns that a spin leaves out go to one of its branches and that branch's target.
    /// `Integer` and `LoadUse` are never told.
    Counted {
        count: Count,
        amount: u64,
    },
    Call {
        pc: u32,
    },
    /// It enters a handler, which ends in a [`Return`](Self::Return).
    Interrupt {
        pc: u32,
        number: u8,
    },
    Return,
    /// One from a global address comes when its value is read.
    Load(Access),
    /// One to a global address is only posted, and a [`Landing`](Self::Landing) follows.
    Store(Access, u32),
    /// A TESTSET, and whether it wrote.
    TestSet(Access, bool),
    DmaStart {
        channel: u8,
        pc: u32,
        cycle: u64,
    },
    /// A channel sends off one element, and a [`Landing`](Self::Landing) follows.
    DmaMove {
        channel: u8,
        bytes: u8,
        from: u32,
        to: u32,
    },
    DmaEnd {
        channel: u8,
        cycle: u64,
    },
    /// A write of the core's, or of one of its channels, reaches a global address.
    Landing {
        address: u32,
        bytes: u8,
        cycle: u64,
    },
    /// When DRAM serves the [`Load`](Self::Load) that follows.
    DramRead {
        cycle: u64,
    },
    /// A load or a store of an unmapped address. A fault follows.
    Unmapped(Access),
    /// One of the values of the probe that follows.
    Value(u32),
    /// It passes a [`Probe`], with this stack pointer.
    Probe {
        id: u32,
        is_logged: bool,
        stack: u32,
    },
}

/// A load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The instruction.
    pub pc: u32,
    /// Local if the core's SRAM serves it at once, and otherwise global.
    pub address: u32,
    /// Its width.
    pub bytes: u8,
    /// Whether the stack pointer is its base.
    pub is_in_frame: bool,
}

/// How far down a stack in SRAM may grow. Going further is a fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StackBounds {
    /// It may always reach this address.
    pub reserve: u32,
    /// A word that is not 0 while the memory just under the reserve is in use.
    pub neighbour_word: Option<u32>,
    /// Otherwise it may reach this address...
    pub floor: u32,
    /// ...plus the word at this one.
    pub floor_word: Option<u32>,
}

/// A load, in a loop that only a change to its value could end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Poll {
    /// The load's address in the code, and then those of the calls that led to it.
    pub backtrace: Vec<u32>,
    /// The global address that it reads.
    pub address: u32,
    /// Its width.
    pub bytes: u8,
    /// What it finds there.
    pub value: u64,
}

/// A point in the code at which to read some values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// What names it in events.
    pub id: u32,
    /// The instruction that it stands before.
    pub pc: u32,
    /// The branches that lead to that instruction without passing it.
    pub bypasses: Vec<u32>,
    /// Each value is a number, plus what a register holds.
    pub values: Vec<(Option<u8>, u32)>,
    /// Whether it also goes to [`Emulator::take_log`], at any [`Detail`].
    pub is_logged: bool,
}

/// A core has passed a logged probe.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Passed {
    pub core: usize,
    pub id: u32,
    pub values: Vec<u32>,
}

impl Emulator {
    /// Gives `core` its probes, until the next reset. Those at one address are passed in order.
    pub fn set_probes(&mut self, core: usize, mut probes: Vec<Probe>) {
        self.chip.reach(core, self.chip.now);
        let core = &mut self.chip.nodes[core].core;
        probes.retain(|probe| probe.is_logged || core.trail.detail != Detail::Nothing);
        probes.sort_by_key(|probe| probe.pc);
        let strides = &mut self.chip.code.strides;
        *strides = strides.afresh(probes.iter().map(|probe| probe.pc));
        self.chip.journal.logs |= probes.iter().any(|probe| probe.is_logged);
        core.probes.0 = probes;
        core.sram.forget_code();
    }

    /// The logged probes that cores have passed since the last call, with causes before effects.
    pub fn take_log(&mut self) -> Vec<Passed> {
        std::mem::take(&mut self.chip.journal.log)
    }

    /// Makes a write over `core`'s vectors, or over its `code` in SRAM or DRAM, a fault until the
    /// next reset. A store that makes a vector branch to that code is none.
    pub fn guard_code(&mut self, core: usize, code: Vec<Range<u32>>) {
        self.chip.reach(core, self.chip.now);
        self.chip.nodes[core].core.sram.guard(code);
    }

    /// Drops the guard of its code, its probes and its open calls from a core that has been reset.
    pub fn forget_program(&mut self, core: usize) {
        self.chip.reach(core, self.chip.now);
        let core = &mut self.chip.nodes[core].core;
        core.trail.calls = Default::default();
        core.probes.0.clear();
        core.sram.unguard();
    }

    /// Makes a stack overflow a fault on `core`, until the next reset.
    pub fn guard_stack(&mut self, core: usize, bounds: StackBounds) {
        self.chip.reach(core, self.chip.now);
        let core = &mut self.chip.nodes[core].core;
        core.trail.guard_stack(&mut core.cpu, bounds);
    }

    /// The lowest address that a guarded stack has reached.
    pub fn lowest_stack(&mut self, core: usize) -> u32 {
        self.chip.reach(core, self.chip.now);
        self.chip.nodes[core].core.cpu.lowest_stack as u32
    }

    /// The calls and interrupted instructions that `core` has yet to return to, innermost first.
    pub fn callers(&mut self, core: usize) -> Vec<u32> {
        self.chip.reach(core, self.chip.now);
        self.chip.nodes[core].core.trail.calls.sites().collect()
    }

    /// Like [`callers`](Self::callers), each with the stack pointer as it was there.
    pub fn calls(&mut self, core: usize) -> Vec<(u32, u32)> {
        self.chip.reach(core, self.chip.now);
        self.chip.nodes[core].core.trail.calls.frames().collect()
    }

    /// Whether every core is halted, idle, or in a loop that nothing will end.
    ///
    /// This sees more than [`Stop::Stuck`](crate::Stop::Stuck): loops that poll other cores, count
    /// their turns or take and free a lock. `clock` has a bit for each timer's interrupt whose
    /// handler is known to end no wait.
    pub fn is_deadlocked(&mut self, clock: u32) -> bool {
        Survey::is_deadlocked(&mut self.chip, clock)
    }

    /// For each core that would loop for ever if no other did more, what it polls.
    pub fn polls(&mut self) -> Vec<Option<Vec<Poll>>> {
        Survey::polls(&mut self.chip)
    }

    /// The core whose TESTSET or narrow store over the mesh has left the halfword at a global
    /// `address` other than 0, if that is what last came to it over the mesh. It shows who has a lock.
    pub fn last_setter(&self, address: u32) -> Option<usize> {
        let node = &self.chip.nodes[self.chip.mesh.index_of(address >> 20)?];
        node.setters.get(address as usize % (1 << 20) / 2)?.checked_sub(1).map(usize::from)
    }

    /// Has [`Event::Counted`] tell what `core` has lost since its latest instruction.
    pub fn settle_counts(&mut self, core: usize) {
        self.chip.reach(core, self.chip.now);
        let this = &mut self.chip.nodes[core].core;
        this.trail.settle_counts(&this.clock);
        self.chip.reach(core, self.chip.now);
    }

    /// Swaps `events`, once cleared, for those since the last call. A core's latest can be held
    /// back until its [`counters`](Self::counters) are read.
    pub fn take_events(&mut self, events: &mut Vec<Event>) {
        events.clear();
        std::mem::swap(events, &mut self.chip.journal.events);
    }
}
