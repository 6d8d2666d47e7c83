//! Follows where a loop's values come from: which vary from turn to turn, and which it loads.

use std::collections::BTreeMap;

use eshmem_isa::{Flags, Instruction, IssueClass, RegisterSet};

use super::memory::words;
use super::solo::Executed;
use crate::Poll;
use crate::core::Calls;
use crate::cpu::{Cpu, status};

/// A value's sources: [`VARIES`], and a bit for each of the first loads.
type Sources = u64;
const VARIES: Sources = 1 << MOST_LOADS;
const MOST_LOADS: usize = 63;

/// What holds a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(u8),
    IntegerFlags,
    FloatFlags,
    Word(u32),
}

#[derive(Default)]
pub(super) struct Taint {
    sources: BTreeMap<Place, Sources>,
    /// The places that have varied at the start of some turn.
    varying: Vec<Place>,
    loads: Vec<Poll>,
    /// The sources of all branches.
    decisive: Sources,
}

fn places(registers: RegisterSet, flags: Flags) -> impl Iterator<Item = Place> {
    (registers.iter().map(|register| Place::Register(register.number())))
        .chain(flags.integer.then_some(Place::IntegerFlags))
        .chain(flags.float.then_some(Place::FloatFlags))
}

impl Taint {
    /// Starts from what differs between two turns.
    pub fn new(before: &Cpu, after: &Cpu, changed: impl Iterator<Item = u32>) -> Self {
        let registers = (0..64).filter(|&number| before.get(number) != after.get(number));
        let flags = before.read_status() ^ after.read_status();
        let integer = status::AZ | status::AN | status::AC | status::AV;
        let varying: Vec<_> = (registers.map(Place::Register).chain(changed.map(Place::Word)))
            .chain((flags & integer != 0).then_some(Place::IntegerFlags))
            .chain((flags & !integer != 0).then_some(Place::FloatFlags))
            .collect();
        let sources = varying.iter().map(|&place| (place, VARIES)).collect();
        Self { sources, varying, ..Self::default() }
    }

    fn of(&self, places: impl Iterator<Item = Place>) -> Sources {
        places.filter_map(|place| self.sources.get(&place)).fold(0, |all, sources| all | sources)
    }

    /// Gives `false` if something that varies decides a branch or an address.
    pub fn follow(&mut self, executed: &Executed, calls: &Calls) -> bool {
        let (op, address) = (&executed.decoded.op, executed.address);
        let Some(instruction) = executed.decoded.instruction else { return false };
        let inputs = self.of(places(instruction.reads(), instruction.flags_read()));
        if op.access_bytes == 0 {
            let outputs = places(instruction.writes(), instruction.flags_written());
            self.sources.extend(outputs.map(|place| (place, inputs)));
            let decides = instruction.issue_class() == IssueClass::Branch
                || matches!(instruction, Instruction::MoveToSpecial { .. });
            self.decisive |= if decides { inputs } else { 0 };
            return self.decisive & VARIES == 0;
        }
        let index = (op.index_sign != 0).then_some(op.rm);
        let base = self.of([op.rn].into_iter().chain(index).map(Place::Register));
        let touched = || words(address, op.access_bytes).map(Place::Word);
        let held = self.of(touched());
        if executed.has_written {
            let kept = if op.access_bytes < 4 { held } else { 0 };
            self.sources.extend(touched().map(|place| (place, inputs & (VARIES | !base) | kept)));
        }
        if !executed.decoded.is_store() {
            let loaded = held | self.number(executed, calls);
            let registers = (op.rd..).take(if op.access_bytes == 8 { 2 } else { 1 });
            self.sources.extend(registers.map(|number| (Place::Register(number), loaded)));
        }
        base & VARIES == 0
    }

    fn number(
        &mut self,
        &Executed { pc, address, found, decoded, .. }: &Executed,
        calls: &Calls,
    ) -> Sources {
        let known = self.loads.iter().position(|load| load.address == address);
        if known.is_none() && self.loads.len() < MOST_LOADS {
            let backtrace = [pc].into_iter().chain(calls.sites()).collect();
            self.loads.push(Poll {
                backtrace,
                address,
                bytes: decoded.op.access_bytes,
                value: found,
            });
        }
        1 << known.unwrap_or(self.loads.len() - 1)
    }

    /// Ends a turn, and gives whether more varies than at the start of any earlier one.
    pub fn has_spread(&mut self) -> bool {
        let known = self.varying.len();
        for (&place, sources) in &mut self.sources {
            if self.varying.contains(&place) {
                *sources |= VARIES;
            } else if *sources & VARIES != 0 {
                self.varying.push(place);
            }
        }
        self.varying.len() > known
    }

    /// The loads that decide branches. A loop that changes things and polls nothing is no wait,
    /// but an endless computation.
    pub fn polls(self, is_written: impl Fn(u32) -> bool) -> Option<Vec<Poll>> {
        let loads = self.loads.into_iter().enumerate();
        let decisive = loads.filter(|(number, _)| self.decisive >> number & 1 != 0);
        let polls: Vec<_> = decisive.map(|(_, load)| load).collect();
        let waits = polls.iter().any(|poll| !is_written(poll.address & !3));
        (waits || self.varying.is_empty()).then_some(polls)
    }
}
