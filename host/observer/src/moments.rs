//! When each finding showed, so that a debugger can stop there.

use eshmem_emulator::Event;

use crate::check::Checker;

pub struct Moments {
    /// A PE and a cycle for each.
    of_findings: Vec<(usize, u64)>,
    /// The cycle of each PE's latest instruction.
    issued: Vec<u64>,
}

impl Moments {
    pub fn new(pes: usize) -> Self {
        Self { of_findings: Vec::new(), issued: vec![0; pes] }
    }

    /// Has `checker` follow the events one instruction at a time.
    pub fn follow(&mut self, checker: &mut Checker, pe: usize, events: &[Event]) {
        for events in events.chunk_by(|_, next| !matches!(next, Event::Issue { .. })) {
            if let Event::Issue { cycle, .. } = events[0] {
                self.issued[pe] = cycle;
            }
            checker.follow(pe, events);
            self.of_findings.resize(checker.bug_count(), (pe, self.issued[pe]));
        }
    }

    /// The moments of `count` findings. Those that were concluded from the run so far count as made
    /// by its latest instruction.
    pub fn of(&mut self, count: usize) -> &[(usize, u64)] {
        let latest = self.issued.iter().copied().enumerate().max_by_key(|&(_, cycle)| cycle);
        self.of_findings.resize(count, latest.unwrap_or_default());
        &self.of_findings
    }
}
