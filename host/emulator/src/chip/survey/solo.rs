//! Runs a copy of one processor until it is clear whether it will ever leave its loop.

use std::collections::BTreeMap;

use eshmem_isa::{Control, Instruction, Special, Width};

use super::memory::{Scratch, words};
use super::taint::Taint;
use crate::Poll;
use crate::chip::packet::Kind;
use crate::core::{Calls, Wait};
use crate::cpu::{Accesses, Cpu, Decoded, Flow, config, status};

/// How many instructions to run before each search for a loop. One turn must fit four times.
const STRETCHES: [usize; 3] = [256, 1024, 8192];

pub(super) enum Fate {
    /// It is halted, or sleeps until an interrupt.
    Rests,
    Loops(Vec<Poll>),
    /// It computes, or does something that the rest of the chip could notice.
    GoesOn,
}

pub(super) struct Solo {
    node: usize,
    id: u32,
    pub cpu: Cpu,
    pub calls: Calls,
    is_resting: bool,
}

/// An instruction that has run.
pub(super) struct Executed {
    pub pc: u32,
    pub decoded: Decoded,
    /// For an access, its global address.
    pub address: u32,
    /// What a load or a TESTSET found.
    pub found: u64,
    pub has_written: bool,
}

impl Solo {
    pub fn new(memory: &mut Scratch, node: usize) -> Self {
        memory.reach(node);
        let this = &memory.chip.nodes[node];
        let core = &this.core;
        let is_asleep = matches!(core.wait, Wait::Start | Wait::Interrupt)
            && core.cpu.takeable(core.cpu.ilat) == 0
            && core.cpu.status & status::ACTIVE == 0;
        let is_resting = core.halted || this.is_in_reset || is_asleep;
        let calls = core.trail.calls.clone();
        let mut solo = Self { node, id: core.id, cpu: core.cpu, calls, is_resting };
        if let (Wait::Load(register), Some(reading)) = (core.wait, this.reading) {
            let packet = reading.packet;
            let value = match packet.kind {
                Kind::Reply => Some(packet.data),
                _ => memory.read(node, packet.address, packet.bytes),
            };
            if packet.kind == Kind::TestSet && value == Some(0) {
                memory.write(node, packet.address, packet.bytes, packet.data);
            }
            match value {
                Some(value) => solo.cpu.set_data(register, packet.bytes.into(), value),
                // It reads a register. An odd PC makes the first step give up.
                None => solo.cpu.pc |= 1,
            }
        }
        solo
    }

    pub fn fate(&mut self, memory: &mut Scratch) -> Fate {
        match (!self.is_resting).then(|| self.find_loop(memory)).flatten() {
            Some(polls) => Fate::Loops(polls),
            None if self.is_resting => Fate::Rests,
            None => Fate::GoesOn,
        }
    }

    fn find_loop(&mut self, memory: &mut Scratch) -> Option<Vec<Poll>> {
        for stretch in STRETCHES {
            let path = (0..stretch).map(|_| self.step(memory).map(|it| (it.pc, it.address)));
            let path = path.collect::<Option<Vec<_>>>()?;
            let latest = &path[stretch / 2..];
            let repeats = |&period: &usize| latest[period..] == latest[..latest.len() - period];
            // Two turns, since a loop can send a token that alternates.
            if let Some(period) = (1..=latest.len() / 2).find(repeats)
                && let Some(polls) = self.prove_endless(memory, 2 * period)?
            {
                self.leave_locks_free(memory, period)?;
                return Some(polls);
            }
        }
        None
    }

    /// Shows that nothing which differs from one turn to the next decides where the loop goes.
    fn prove_endless(&mut self, memory: &mut Scratch, turn: usize) -> Option<Option<Vec<Poll>>> {
        let start = self.cpu;
        // One turn shows what the loop writes, and the next how much of that really changes.
        let mut written = BTreeMap::new();
        for _ in 0..turn {
            let executed = self.step(memory)?;
            if executed.has_written {
                let touched = words(executed.address, executed.decoded.op.access_bytes);
                written.extend(touched.map(|word| (word, None)));
            }
        }
        let before = self.cpu;
        written.iter_mut().for_each(|(&word, value)| *value = memory.peek(word));
        for _ in 0..turn {
            let executed = self.step(memory)?;
            if executed.has_written && !written.contains_key(&(executed.address & !3)) {
                return Some(None);
            }
        }
        let changed = written.iter().filter(|&(&word, &value)| memory.peek(word) != value);
        let mut taint = Taint::new(&before, &self.cpu, changed.map(|(&word, _)| word));
        loop {
            let is_alike = |other: &Cpu| control_state(other) == control_state(&self.cpu);
            if !is_alike(&start) || !is_alike(&before) {
                return Some(None);
            }
            for _ in 0..turn {
                let executed = self.step(memory)?;
                if !taint.follow(&executed, &self.calls) {
                    return Some(None);
                }
            }
            if !taint.has_spread() {
                return Some(taint.polls(|word| written.contains_key(&word)));
            }
        }
    }

    /// Stops just before the loop takes a lock, if it takes one.
    fn leave_locks_free(&mut self, memory: &mut Scratch, period: usize) -> Option<()> {
        for _ in 0..period {
            let before = self.cpu;
            let executed = self.step(memory)?;
            if executed.has_written && !executed.decoded.is_store() {
                memory.locks.insert(executed.address);
                self.cpu = before;
                return memory.write(self.node, executed.address, 4, 0);
            }
        }
        Some(())
    }

    fn globalise(&self, address: u32) -> u32 {
        if address >> 20 == 0 { self.id << 20 | address } else { address }
    }

    /// Runs one instruction, unless it involves more than registers and memory.
    fn step(&mut self, memory: &mut Scratch) -> Option<Executed> {
        if self.cpu.takeable(self.cpu.ilat) != 0 {
            return None;
        }
        let pc = self.cpu.pc;
        let mut bits = memory.original(self.globalise(pc), 2)?;
        if Width::of(bits as u16) == Width::Long {
            bits |= memory.original(self.globalise(pc.wrapping_add(2)), 2)? << 16;
        }
        let decoded = *memory.chip.code.decoder.decode(bits);
        let op = &decoded.op;
        let mut executed = Executed { pc, decoded, address: 0, found: 0, has_written: false };
        let mut jump = None;
        let core = &mut memory.chip.nodes[self.node].core;
        match decoded.instruction? {
            _ if op.access_bytes != 0 => self.access(memory, &mut executed)?,
            Instruction::Control(Control::Gie) => self.cpu.status &= !status::GID,
            Instruction::Control(Control::Gid) => self.cpu.status |= status::GID,
            Instruction::Control(Control::Idle) => {
                self.is_resting = true;
                return None;
            }
            Instruction::MoveFromSpecial { rd, special } => {
                let value = match special {
                    Special::CONFIG => self.cpu.config,
                    Special::IMASK => self.cpu.imask,
                    Special::STATUS => self.cpu.read_status(),
                    Special::COREID | Special::DMA0STATUS | Special::DMA1STATUS => {
                        memory.chip.read_register(self.node, special.offset())?
                    }
                    _ => return None,
                };
                self.cpu.set(rd.number(), value);
            }
            Instruction::MoveToSpecial { special, rn } => {
                let value = self.cpu.get(rn.number());
                *match special {
                    Special::LC => &mut self.cpu.loop_count,
                    Special::LS => &mut self.cpu.loop_start,
                    Special::LE => &mut self.cpu.loop_end,
                    Special::CONFIG if (value ^ self.cpu.config) & !config::INTEGER_MODE == 0 => {
                        &mut self.cpu.config
                    }
                    _ => return None,
                } = value;
            }
            // This is no load or store, so the core's real SRAM stays as it is.
            _ => match self.cpu.execute(op, pc, &mut core.sram, &mut Accesses::near(pc)) {
                Flow::Next => {}
                Flow::Jump(target) => {
                    self.calls.follow(&self.cpu, op, pc, target);
                    jump = Some(target);
                }
                Flow::Refused => return None,
            },
        }
        self.cpu.move_on(pc, op.bytes.into(), jump);
        Some(executed)
    }

    fn access(&mut self, memory: &mut Scratch, executed: &mut Executed) -> Option<()> {
        let Decoded { op, instruction, .. } = &executed.decoded;
        let (address, bytes) = (self.globalise(self.cpu.address(op)), op.access_bytes);
        let is_plain = self.cpu.config >> config::CONTROL_MODE_SHIFT & 0xF == 0;
        if !is_plain || !address.is_multiple_of(bytes.into()) {
            return None;
        }
        let data = self.cpu.get_data(op.rd, bytes.into());
        self.cpu.post_modify(op);
        executed.address = address;
        executed.has_written = executed.decoded.is_store() || {
            executed.found = memory.read(self.node, address, bytes)?;
            self.cpu.set_data(op.rd, bytes.into(), executed.found);
            executed.found == 0 && matches!(instruction, Some(Instruction::TestSet { .. }))
        };
        if executed.has_written { memory.write(self.node, address, bytes, data) } else { Some(()) }
    }
}

fn control_state(cpu: &Cpu) -> [u32; 4] {
    [cpu.pc, cpu.loop_count, cpu.config, cpu.status & status::GID]
}
