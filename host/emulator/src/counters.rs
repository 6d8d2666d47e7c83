//! Where a core's cycles go.

use std::ops::{Index, IndexMut};

/// What a core has done, from its first instruction to its latest.
///
/// Each cycle issues one or two instructions, or is idle, halted or a stall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// All cycles.
    pub cycles: u64,
    /// All instructions.
    pub instructions: u64,
    /// Instructions of the integer unit.
    pub integer_instructions: u64,
    /// Instructions of the FPU, in either mode.
    pub fpu_instructions: u64,
    /// Cycles that issued two instructions.
    pub dual_issues: u64,
    /// Cycles asleep after IDLE.
    pub idle: u64,
    /// Cycles halted, waiting for the host.
    pub halted: u64,
    /// Cycles lost while running.
    pub stalls: Stalls,
}

/// Cycles in which a running core issued nothing, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stalls {
    /// After taken branches and jumps.
    pub branch: u64,
    /// Waiting for an earlier instruction's result.
    pub dependence: u64,
    /// After byte and halfword loads.
    pub narrow_load: u64,
    /// Waiting for instructions from the core's own SRAM.
    pub fetch: u64,
    /// Loads and stores that lost their bank to the mesh.
    pub bank: u64,
    /// Waiting for instructions from DRAM or another core.
    pub remote_fetch: u64,
    /// Waiting for a remote load or TESTSET.
    pub remote_load: u64,
    /// Remote stores that found the mesh full.
    pub remote_store: u64,
    /// Entering interrupts.
    pub interrupt: u64,
    /// In MOVFS and GID.
    pub special_register: u64,
}

impl Stalls {
    /// The sum of all causes.
    pub fn total(&self) -> u64 {
        let local = self.branch + self.dependence + self.narrow_load + self.fetch + self.bank;
        let remote = self.remote_fetch + self.remote_load + self.remote_store;
        local + remote + self.interrupt + self.special_register
    }
}

/// An index into [`Counts`], named as in [`Counters`] and [`Stalls`].
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Count {
    Instructions,
    Integer,
    Fpu,
    DualIssue,
    Branch,
    Dependence,
    NarrowLoad,
    Fetch,
    Bank,
    RemoteFetch,
    RemoteLoad,
    RemoteStore,
    Interrupt,
    SpecialRegister,
    /// The part of `Dependence` that is spent on loads. Only timers look at it, and while one does
    /// the core runs no blocks, so blocks leave it out.
    LoadUse,
    Idle,
    Halted,
}

/// Straight-line local code changes only so many of the first counts.
pub(crate) const LOCAL_COUNTS: usize = Count::Bank as usize;

/// [`Counters`] as an array, so that the fast paths can add many at once.
#[derive(Clone, Copy, Default)]
pub struct Counts(pub(crate) [u64; Count::Halted as usize + 1]);

impl Counts {
    pub(crate) fn since(&self, earlier: &Self) -> Self {
        Self(std::array::from_fn(|count| self.0[count] - earlier.0[count]))
    }

    /// Adds `other` so many times.
    #[inline(always)]
    pub fn add(&mut self, other: &Self, times: u64) {
        if times != 0 {
            self.0.iter_mut().zip(other.0).for_each(|(total, count)| *total += times * count);
        }
    }
}

impl Index<Count> for Counts {
    type Output = u64;

    fn index(&self, count: Count) -> &u64 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Counts {
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        &mut self.0[count as usize]
    }
}

impl From<&Counts> for Counters {
    fn from(counts: &Counts) -> Self {
        let stalls = Stalls {
            branch: counts[Count::Branch],
            dependence: counts[Count::Dependence],
            narrow_load: counts[Count::NarrowLoad],
            fetch: counts[Count::Fetch],
            bank: counts[Count::Bank],
            remote_fetch: counts[Count::RemoteFetch],
            remote_load: counts[Count::RemoteLoad],
            remote_store: counts[Count::RemoteStore],
            interrupt: counts[Count::Interrupt],
            special_register: counts[Count::SpecialRegister],
        };
        let issuing = counts[Count::Instructions] - counts[Count::DualIssue];
        Self {
            cycles: issuing + stalls.total() + counts[Count::Idle] + counts[Count::Halted],
            instructions: counts[Count::Instructions],
            integer_instructions: counts[Count::Integer],
            fpu_instructions: counts[Count::Fpu],
            dual_issues: counts[Count::DualIssue],
            idle: counts[Count::Idle],
            halted: counts[Count::Halted],
            stalls,
        }
    }
}
