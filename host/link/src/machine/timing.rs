//! When instructions issue, by the pipeline's rules in `docs/emulator.md`. Fetch is left out,
//! since addresses are not known yet.

use eshmem_isa::{Control, Size};

use super::{Context, spacing::Room};
use crate::ir::{Indexing, Inst, Mode, Op, Reg};

/// The cycles of a taken branch.
pub const TAKEN_BRANCH: u32 = 4;
const LONGEST_LATENCY: u32 = 5;

/// What executes an instruction. One of the FPU's can share a cycle with an integer one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Integer,
    Fpu,
    Control,
}

fn unit(op: Op) -> Unit {
    match op {
        _ if op.mode().is_some() => Unit::Fpu,
        _ if op.is_pure() || op.access().is_some() => Unit::Integer,
        _ => Unit::Control,
    }
}

/// The cycles until the next instruction can issue.
fn occupancy(op: Op) -> u32 {
    match op {
        Op::ReadSpecial(_) => 15,
        Op::Control(Control::Gid) => 4,
        Op::Load(Size::Byte | Size::Half, _) => 3,
        Op::Branch(_) | Op::Call(_) => TAKEN_BRANCH,
        _ => 1,
    }
}

/// The cycles from the issue of `producer` to that of a `consumer` of its `register`.
pub fn latency(producer: &Inst, register: Reg, consumer: &Inst) -> u32 {
    let is_loaded = match producer.op {
        Op::Load(_, Indexing::PostModify) => producer.defs.last() != Some(&register),
        op => matches!(op, Op::Load(..)),
    };
    let is_stored =
        matches!(consumer.op, Op::Store(..)) && !consumer.args[..2].contains(&register.into());
    match producer.op.mode() {
        Some(mode) => 4 + u32::from(mode == Mode::Float) - u32::from(is_stored),
        None => 1 + u32::from(is_loaded) + u32::from(consumer.op.mode().is_some()),
    }
}

/// When an instruction would issue.
#[derive(Clone, Copy)]
pub struct Issue {
    pub cycle: u32,
    /// Whether it goes with the latest one, which then waits for it.
    is_paired: bool,
    /// How long that is.
    pub holds_back: u32,
    pub nops: u32,
}

#[derive(Clone)]
pub struct Clock<'a> {
    context: &'a Context,
    room: Room,
    /// What has issued lately, and when.
    recent: Vec<(&'a Inst, u32)>,
    /// The first cycle in which an instruction can issue alone.
    pub next_free: u32,
    /// Whether the latest instruction has left the other unit free.
    may_pair: bool,
    /// How many must go in to keep switches apart from the FPU's work.
    pub nops: u32,
}

impl<'a> Clock<'a> {
    pub fn new(context: &'a Context, room: Room) -> Self {
        Self { context, room, recent: Vec::new(), next_free: 0, may_pair: false, nops: 0 }
    }

    pub fn plan(&self, inst: &Inst) -> Issue {
        let (mut ready, mut needs_latest) = (0, false);
        for &(earlier, cycle) in &self.recent {
            needs_latest = false;
            for &register in &earlier.defs {
                if inst.defs.contains(&register) || inst.reads(register) {
                    ready = ready.max(cycle + latency(earlier, register, inst));
                    needs_latest = true;
                }
            }
        }
        let nops = self.room.nops_before(inst.op).into();
        match self.recent.last() {
            Some(&(latest, cycle))
                if self.may_pair
                    && !needs_latest
                    && ![unit(latest.op), Unit::Control].contains(&unit(inst.op)) =>
            {
                let holds_back = ready.saturating_sub(cycle);
                Issue { cycle: cycle + holds_back, is_paired: true, holds_back, nops }
            }
            _ => {
                let cycle = ready.max(self.next_free + nops);
                Issue { cycle, is_paired: false, holds_back: 0, nops }
            }
        }
    }

    pub fn issue(&mut self, inst: &'a Inst) {
        let Issue { cycle, is_paired, nops, .. } = self.plan(inst);
        if let Some((_, held_back)) = self.recent.last_mut().filter(|_| is_paired) {
            *held_back = cycle;
        }
        self.recent.retain(|&(_, issued)| issued + LONGEST_LATENCY > cycle);
        self.recent.push((inst, cycle));
        self.next_free = cycle + occupancy(inst.op);
        self.may_pair = !is_paired && unit(inst.op) != Unit::Control && occupancy(inst.op) == 1;
        self.room = self.room.after(inst.op, self.context);
        self.nops += nops;
    }

    /// The cycle by which the results so far are ready, or nearly.
    pub fn drained(&self) -> u32 {
        let ready = |&(inst, cycle): &(&Inst, u32)| {
            cycle + inst.defs.first().map_or(0, |&result| latency(inst, result, inst).min(4))
        };
        self.recent.iter().map(ready).fold(self.next_free, u32::max)
    }

    /// The cycles of one pass of a loop that has been going round for a while.
    pub fn pass(context: &'a Context, insts: impl Iterator<Item = &'a Inst> + Clone) -> u32 {
        let mut clock = Self::new(context, Room::AMPLE);
        let [first, second] = [insts.clone(), insts].map(|insts| {
            insts.for_each(|inst| clock.issue(inst));
            clock.next_free
        });
        second - first
    }
}
