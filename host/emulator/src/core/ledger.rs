//! Shares a core's counts out among its instructions, as events.

use crate::Event;
use crate::counters::{Count, Counts};
use crate::cpu::Clock;

/// What an instruction loses once it has issued.
const AFTERWARDS: [Count; 5] =
    [Count::Branch, Count::RemoteLoad, Count::SpecialRegister, Count::Idle, Count::Halted];

/// What it has been counted for by the time that it issues.
const BY_ISSUE: [Count; 9] = [
    Count::Fpu,
    Count::Dependence,
    Count::NarrowLoad,
    Count::Fetch,
    Count::Bank,
    Count::RemoteFetch,
    Count::RemoteStore,
    Count::Interrupt,
    Count::SpecialRegister,
];

/// These wait for the next instruction, since both of a pair go to the one that is the FPU's.
const ISSUES: [Count; 2] = [Count::Instructions, Count::DualIssue];

/// The counts that events have told of.
#[derive(Clone, Copy, Default)]
pub(super) struct Ledger(Counts);

impl Ledger {
    /// Closes the account of the instruction before, and opens that of the one just issued, which
    /// has spent `lead` cycles on a special register.
    #[inline(never)]
    pub fn note_issue(&mut self, pc: u32, clock: &Clock, lead: u8, events: &mut Vec<Event>) {
        let untold = |count| clock.counts[count] - self.0[count];
        let is_paired = untold(Count::DualIssue) == 1 && untold(Count::Instructions) <= 2;
        let takes_pair = is_paired && untold(Count::Fpu) == 1;
        let mut before = clock.counts;
        before[Count::SpecialRegister] -= u64::from(lead);
        before[Count::Instructions] -= u64::from(!is_paired);
        if !takes_pair {
            self.tell(ISSUES, &before, events);
        }
        self.tell(AFTERWARDS, &before, events);
        events.push(Event::Issue { pc, cycle: clock.cycle });
        if takes_pair {
            self.tell(ISSUES, &clock.counts, events);
        }
        self.tell(BY_ISSUE, &clock.counts, events);
    }

    /// Tells all that is left, as when the core has stopped.
    pub fn settle(&mut self, clock: &Clock, events: &mut Vec<Event>) {
        self.tell(ISSUES, &clock.counts, events);
        self.tell(AFTERWARDS, &clock.counts, events);
        self.tell(BY_ISSUE, &clock.counts, events);
    }

    #[inline(always)]
    fn tell<const N: usize>(&mut self, which: [Count; N], now: &Counts, events: &mut Vec<Event>) {
        for count in which {
            let amount = now[count] - std::mem::replace(&mut self.0[count], now[count]);
            if amount != 0 {
                events.push(Event::Counted { count, amount });
            }
        }
    }
}
