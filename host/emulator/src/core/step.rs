//! The plain stepper: one instruction at a time. It defines the timing that the fast paths match.

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::{Control, Instruction, Width};

use super::Core;
use crate::counters::Count;
use crate::cpu::{Accesses, Cpu, Decoded, Decoder, Flow, Issue, Kind, interrupt, status};
use crate::fault::{Cause, LoopRule};
use crate::memory::{bank, is_local};
use crate::timing::{INTERRUPT_ENTRY, TAKEN_BRANCH};

const GIE_THEN_IDLE: u64 = 0x01B2_0192;
const SHORTEST_LOOP: u32 = 8;

pub(crate) enum Step {
    /// The core has moved on.
    Done,
    /// Nothing happens before this cycle, which is not below the limit.
    Later(u64),
    /// The chip must do this at that cycle.
    Public(u64, Public),
}

#[derive(Clone)]
pub(crate) enum Public {
    /// The instruction with these bits.
    Instruction(u32, Issue),
    /// A fetch of the remote line at this address.
    Fetch(u32),
    Fault(Cause),
}

impl Core {
    /// Does the next private thing, if it happens before cycle `limit`.
    #[inline(never)]
    pub fn step(&mut self, decoder: &mut Decoder, limit: u64) -> Step {
        self.ahead.banks |= self.code_banks();
        self.pass_probes();
        if self.cpu.takeable(self.cpu.ilat) != 0 && !self.is_between_gie_and_idle() {
            return self.take_interrupt(limit);
        }
        let pc = self.cpu.pc;
        let bits = match self.fetch() {
            Ok(bits) => bits,
            Err(public) => return Step::Public(self.earliest(), public),
        };
        let decoded = decoder.decode(bits);
        let op = &decoded.op;
        let lines = if pc < SRAM_SIZE { self.clock.lines_needed(pc, op.bytes.into()) } else { 0 };
        let issue = self.clock.plan(&decoded.demand, lines);
        let cycle = self.clock.cycle + u64::from(issue.delay);
        if cycle < self.changed_at {
            self.clock.wait_until(self.changed_at, Count::Fetch);
            return Step::Done;
        }
        let public = Step::Public(cycle, Public::Instruction(bits, issue));
        let address = self.cpu.address(op);
        let bytes = u32::from(op.access_bytes);
        if bytes != 0 && !is_local(address, bytes) && !self.cpu.ends_loop(pc) {
            return public;
        }
        if cycle >= limit {
            return Step::Later(cycle);
        }
        if self.cpu.ends_loop(pc)
            && let Err(rule) = self.check_loop()
        {
            return Step::Public(cycle, Public::Fault(Cause::HardwareLoop(rule)));
        }
        if op.kind == Kind::Other {
            return if self.step_other(decoded, issue) { Step::Done } else { public };
        }
        if op.moves_stack()
            && self.cpu.passes_stack_mark(op)
            && let Err(cause) = self.trail.deepen_stack(&mut self.cpu, op, &self.sram)
        {
            return Step::Public(cycle, Public::Fault(cause));
        }
        let mut changes_code = false;
        if bytes != 0 {
            if !is_local(address, bytes) || decoded.is_store() && self.is_protected(address) {
                return public;
            }
            self.ahead.banks |= 1 << bank(address);
            if self.is_bank_taken(address, cycle) {
                self.clock.miss(issue, Count::Bank);
                return Step::Done;
            }
            if decoded.is_store() && self.sram.holds_code(address, bytes) {
                let data = self.cpu.get_data(op.rd, bytes);
                if let Err(cause) = self.sram.check_write(address, bytes, data) {
                    return Step::Public(cycle, Public::Fault(cause));
                }
                self.sram.unmark_code(address);
                changes_code = true;
            }
            self.last_access = (cycle, bank(address));
            self.trail.note_access(&self.cpu, op, pc);
        }
        let mut accesses = Accesses::near(pc);
        let jump = match self.cpu.execute(op, pc, &mut self.sram, &mut accesses) {
            Flow::Next => None,
            Flow::Jump(target) => Some(target),
            Flow::Refused => return Step::Public(cycle, Public::Fault(Cause::FloatInIntegerMode)),
        };
        if changes_code {
            self.sram.forget_code();
        }
        self.clock.issue(&decoded.demand, issue, pc < SRAM_SIZE && accesses.in_code_bank != 0);
        self.move_on(decoded, jump);
        Step::Done
    }

    /// Issues a public instruction, and moves past it.
    #[inline(always)]
    pub fn retire(&mut self, decoded: &Decoded, issue: Issue, jump: Option<u32>) {
        self.clock.issue(&decoded.demand, issue, false);
        self.move_on(decoded, jump);
        self.clock.finish(&decoded.demand);
    }

    #[inline(always)]
    fn move_on(&mut self, decoded: &Decoded, jump: Option<u32>) {
        let pc = self.cpu.pc;
        if self.cpu.probed == pc {
            self.cpu.probed = Cpu::NOWHERE;
        }
        self.trail.note_issue(pc, &self.clock, decoded.demand.lead);
        self.cpu.move_on(pc, decoded.op.bytes.into(), jump);
        if let Some(target) = jump {
            self.trail.note_jump(&self.cpu, &decoded.op, pc, target);
            self.clock.jump(Count::Branch);
        }
    }

    #[inline(always)]
    pub(super) fn earliest(&self) -> u64 {
        self.clock.next_free().max(self.changed_at)
    }

    /// Runs a rare instruction, if it is private.
    fn step_other(&mut self, decoded: &Decoded, issue: Issue) -> bool {
        let mut jump = None;
        match decoded.instruction {
            Some(Instruction::MoveFromSpecial { rd, special }) => {
                match self.read_private(special).filter(|_| !self.may_have_dma) {
                    Some(value) => self.cpu.set(rd.number(), value),
                    None => return false,
                }
            }
            Some(Instruction::MoveToSpecial { special, rn }) => {
                let value = self.cpu.get(rn.number());
                if !self.is_private_write(special, value) {
                    return false;
                }
                self.write_special(special, value);
            }
            Some(Instruction::Control(Control::Gie)) => self.cpu.status &= !status::GID,
            Some(Instruction::Control(Control::Gid)) => self.cpu.status |= status::GID,
            Some(Instruction::Control(Control::Rti)) => jump = Some(self.cpu.leave_interrupt()),
            _ => return false,
        }
        self.clock.issue(&decoded.demand, issue, false);
        self.move_on(decoded, jump);
        self.clock.finish(&decoded.demand);
        true
    }

    /// The chip lets no interrupt in between these two when they start a line.
    fn is_between_gie_and_idle(&self) -> bool {
        let pc = self.cpu.pc;
        let line = match pc {
            0..SRAM_SIZE => Some(self.sram.read(pc & !7, 8)),
            _ => self.cpu.remote_lines.get(pc),
        };
        pc % 8 == 2 && line.is_some_and(|line| line & 0xFFFF_FFFF == GIE_THEN_IDLE)
    }

    fn take_interrupt(&mut self, limit: u64) -> Step {
        let cycle = self.earliest();
        if cycle >= limit {
            return Step::Later(cycle);
        }
        self.cpu.enter_interrupt();
        self.trail.note_interrupt(&self.cpu);
        self.clock.wait_until(cycle + u64::from(INTERRUPT_ENTRY - TAKEN_BRANCH), Count::Interrupt);
        self.clock.jump(Count::Interrupt);
        Step::Done
    }

    /// The instruction at PC, and perhaps 16 bits after it.
    #[inline(always)]
    pub(super) fn fetch(&self) -> Result<u32, Public> {
        let pc = self.cpu.pc;
        if is_local(pc, 2) && pc + 4 <= SRAM_SIZE {
            return Ok(self.sram.instruction(pc));
        }
        if matches!(pc % 8, 0 | 2 | 4) && pc >> 20 != 0 {
            let line = self.cpu.remote_lines.get(pc).ok_or(Public::Fetch(pc & !7))?;
            return Ok((line >> (pc % 8 * 8)) as u32);
        }
        self.fetch_by_halves()
    }

    fn fetch_by_halves(&self) -> Result<u32, Public> {
        let halfword = |address: u32| {
            if is_local(address, 2) {
                Ok(self.sram.read(address, 2) as u16)
            } else if address >> 20 == 0 || !address.is_multiple_of(2) {
                Err(Public::Fault(Cause::BadFetch { address }))
            } else {
                let line = self.cpu.remote_lines.get(address).ok_or(Public::Fetch(address & !7))?;
                Ok((line >> (address % 8 * 8)) as u16)
            }
        };
        let low = halfword(self.cpu.pc)?;
        let high = match Width::of(low) {
            Width::Short => 0,
            Width::Long => halfword(self.cpu.pc.wrapping_add(2))?,
        };
        Ok(u32::from(high) << 16 | u32::from(low))
    }

    pub(super) fn has_interrupts_off(&self) -> bool {
        self.cpu.status & status::GID != 0 || !self.cpu.imask & interrupt::ALL == 0
    }

    fn check_loop(&mut self) -> Result<(), LoopRule> {
        if !self.has_interrupts_off() {
            return Err(LoopRule::InterruptsOff);
        }
        if self.cpu.loop_checked {
            return Ok(());
        }
        let (start, end) = (self.cpu.loop_start, self.cpu.loop_end);
        if end.saturating_sub(start) < 4 * (SHORTEST_LOOP - 1) {
            return Err(LoopRule::Length);
        }
        if !start.is_multiple_of(8) || end % 8 != 4 {
            return Err(LoopRule::Alignment);
        }
        if end < SRAM_SIZE {
            for address in (start..=end).step_by(4) {
                self.ahead.banks |= 1 << bank(address);
                if Width::of(self.sram.read(address, 2) as u16) == Width::Short {
                    return Err(LoopRule::Width);
                }
            }
        }
        self.cpu.loop_checked = true;
        Ok(())
    }
}
