//! Proves a deadlock by running each core alone, with no timing, on a scratch copy of memory.
//!
//! The chip is deadlocked if each core comes to a loop that it cannot leave by itself, and no core
//! changes a word that another reads. A lock that a loop takes and frees again does not count.

mod memory;
mod solo;
mod taint;

use super::Chip;
use super::packet::{Agent, Packet};
use crate::Poll;
use crate::cpu::interrupt;
use memory::Scratch;
use solo::{Fate, Solo};

pub(crate) struct Survey<'a> {
    memory: Scratch<'a>,
    solos: Vec<Option<(Solo, Fate)>>,
}

impl<'a> Survey<'a> {
    pub fn is_deadlocked(chip: &'a mut Chip, clock: u32) -> bool {
        let may_act = |node: usize| {
            let this = &chip.nodes[node];
            let cpu = &this.core.cpu;
            let may_interrupt = |timer: usize| {
                let is_heard = interrupt::TIMER0 << timer & !(cpu.imask | clock) != 0;
                is_heard && super::timers::mode(cpu, timer) != 0 && this.timers[timer].value != 0
            };
            this.halt_is_unreported
                || this.channels.iter().any(|channel| channel.is_busy())
                || !this.core.halted && (may_interrupt(0) || may_interrupt(1))
        };
        let posted: u32 = chip.nodes.iter().map(|node| node.stores_in_flight).sum();
        let writes: Vec<_> = chip.writes_on_mesh().collect();
        let is_plain = |packet: &Packet| packet.agent == Agent::Processor && !packet.is_message;
        if (0..chip.nodes.len()).any(may_act)
            || chip.events.has_effects()
            || chip.elink.holds_write()
            || writes.len() != posted as usize
            || !writes.iter().all(is_plain)
        {
            return false;
        }
        let mut survey = Self::new(chip);
        survey.memory.land(&writes) && survey.settle(true) && !survey.memory.has_communication()
    }

    pub fn polls(chip: &'a mut Chip) -> Vec<Option<Vec<Poll>>> {
        let writes: Vec<_> = chip.writes_on_mesh().collect();
        let mut survey = Self::new(chip);
        survey.memory.land(&writes);
        survey.settle(false);
        let polls = |solo| match solo {
            Some((_, Fate::Loops(polls))) => Some(polls),
            _ => None,
        };
        survey.solos.into_iter().map(polls).collect()
    }

    fn new(chip: &'a mut Chip) -> Self {
        let solos = chip.nodes.iter().map(|_| None).collect();
        Self { memory: Scratch::new(chip), solos }
    }

    /// Finds each core's fate, and gives whether none goes on.
    fn settle(&mut self, is_in_a_hurry: bool) -> bool {
        let (count, first) = (self.solos.len(), self.memory.chip.last_seen_live);
        // A core can find a lock held by one that comes after it, and then needs a second turn.
        for _ in 0..2 {
            for node in (first..count).chain(0..first) {
                let mut solo = match self.solos[node].take() {
                    Some((solo, Fate::Loops(_))) => solo,
                    None => Solo::new(&mut self.memory, node),
                    settled => {
                        self.solos[node] = settled;
                        continue;
                    }
                };
                let fate = solo.fate(&mut self.memory);
                if is_in_a_hurry && matches!(fate, Fate::GoesOn) {
                    self.memory.chip.last_seen_live = node;
                    return false;
                }
                self.solos[node] = Some((solo, fate));
            }
            if self.memory.locks.is_empty() {
                break;
            }
        }
        true
    }
}
