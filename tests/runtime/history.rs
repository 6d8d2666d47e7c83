//! Judges the history that `tests/programs/src/bin/history.rs` records.

use std::collections::HashSet;

use eshmem_host::{Job, PeOutcome};

use crate::support::{job, succeed, test_program};

#[derive(Clone)]
struct Call {
    kind: u32,
    operand: u32,
    expected: u32,
    result: u32,
    /// No later than the call began, on a clock that all PEs share.
    start: i64,
    /// No earlier than it returned.
    end: i64,
}

const POSTED_SUB: u32 = 6;

impl Call {
    /// The value after this call, if it can have found `old`.
    fn after(&self, old: u32) -> Option<u32> {
        (self.kind == POSTED_SUB || self.result == old).then(|| match self.kind {
            0 => old.wrapping_add(self.operand),
            1 => old ^ self.operand,
            2 => old.wrapping_mul(self.operand | 1),
            3 => old.max(self.operand),
            4 => self.operand,
            5 => old.rotate_left(5) ^ self.operand,
            POSTED_SUB => old.wrapping_sub(self.operand),
            7 | 8 => old,
            _ if old == self.expected => self.operand,
            _ => old,
        })
    }
}

fn calls_of(pe: &PeOutcome) -> Vec<Call> {
    let [entered, left] = pe.value::<[u32; 2]>("BARRIER").unwrap().map(i64::from);
    let call = |[kind, operand, expected, result, start, end]: [u32; 6]| {
        let (start, end) = (i64::from(start) - left, i64::from(end) - entered);
        Call { kind, operand, expected, result, start, end }
    };
    pe.values("HISTORY").unwrap().into_iter().map(call).collect()
}

fn record(job: Job, case: &str) -> Vec<Vec<Call>> {
    let run = succeed(&job.collect("BARRIER").collect("HISTORY"), case);
    run.outcome.pes.iter().map(calls_of).collect()
}

/// Searches for one order of all calls that explains every result and respects real time.
fn is_linearisable(history: &[Vec<Call>]) -> bool {
    let mut states = vec![(vec![0; history.len()], 0)];
    let mut seen = HashSet::new();
    while let Some((done, value)) = states.pop() {
        let pending = || (0..history.len()).filter_map(|pe| Some((pe, history[pe].get(done[pe])?)));
        let Some(first_end) = pending().map(|(_, call)| call.end).min() else { return true };
        let possible = pending().filter(|(_, call)| call.start <= first_end);
        let mut moves: Vec<_> =
            possible.filter_map(|(pe, call)| Some((pe, call.after(value)?))).collect();
        // A call that changes nothing is never the wrong one to take first.
        if let Some(&read) = moves.iter().find(|(_, new)| *new == value) {
            moves = vec![read];
        }
        moves.sort_by_key(|&(pe, _)| history[pe][done[pe]].kind != POSTED_SUB);
        for (pe, new) in moves {
            let mut done = done.clone();
            done[pe] += 1;
            if seen.insert((done.clone(), new)) {
                states.push((done, new));
            }
        }
    }
    false
}

#[test]
fn mixed_atomics_from_sixteen_pes_are_linearisable() {
    let program = test_program("history");
    for seed in 0..20 {
        assert!(is_linearisable(&record(job(&program).chaos(seed), "chaos")), "seed {seed}");
    }
    let mut history = record(job(&program), "no chaos");
    assert!(is_linearisable(&history));

    // The judge itself must notice a stale read.
    let stale = history[5][2].result;
    history[5].iter_mut().rfind(|call| call.kind == 7 || call.kind == 8).unwrap().result = stale;
    assert!(!is_linearisable(&history));
}
