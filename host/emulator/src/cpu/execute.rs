//! What the common instructions do. The plain stepper and the block runner share this.

use super::{Cpu, IntegerFlags, Kind, Op};
use crate::memory::{Sram, bank, is_local};

/// Where execution goes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    Jump(u32),
    /// The instruction needs more than registers and SRAM, and has changed nothing.
    Refused,
}

/// A record of a run of local loads and stores.
pub(crate) struct Accesses {
    pub code_bank: usize,
    /// A bit for each bank used.
    pub banks: u8,
    /// A bit for each access, the latest lowest: whether it used `code_bank`.
    pub in_code_bank: u32,
}

impl Accesses {
    #[inline(always)]
    pub fn near(pc: u32) -> Self {
        Self { code_bank: bank(pc), banks: 1 << bank(pc), in_code_bank: 0 }
    }

    #[inline(always)]
    fn note(&mut self, address: u32) {
        self.banks |= 1 << bank(address);
        self.in_code_bank = self.in_code_bank << 1 | u32::from(bank(address) == self.code_bank);
    }
}

impl Cpu {
    /// Executes `op`, which lies at `start + op.place`. It leaves PC alone.
    #[inline(always)]
    pub fn execute(&mut self, op: &Op, start: u32, sram: &mut Sram, log: &mut Accesses) -> Flow {
        let n = self.get(op.rn);
        let pc = || start.wrapping_add(op.place.into());
        match op.kind {
            Kind::Add => self.add(op.rd, n, self.get(op.rm)),
            Kind::Sub => self.subtract(op.rd, n, self.get(op.rm)),
            Kind::And => self.logic(op.rd, n & self.get(op.rm)),
            Kind::Orr => self.logic(op.rd, n | self.get(op.rm)),
            Kind::Eor => self.logic(op.rd, n ^ self.get(op.rm)),
            Kind::Lsl => self.logic(op.rd, n.wrapping_shl(self.get(op.rm))),
            Kind::Lsr => self.logic(op.rd, n.wrapping_shr(self.get(op.rm))),
            Kind::Asr => self.logic(op.rd, (n as i32).wrapping_shr(self.get(op.rm)) as u32),
            Kind::AddImmediate => self.add(op.rd, n, op.immediate),
            Kind::SubImmediate => self.subtract(op.rd, n, op.immediate),
            Kind::LslImmediate => self.logic(op.rd, n.wrapping_shl(op.immediate)),
            Kind::LsrImmediate => self.logic(op.rd, n.wrapping_shr(op.immediate)),
            Kind::AsrImmediate => self.logic(op.rd, (n as i32).wrapping_shr(op.immediate) as u32),
            Kind::BitReverse => self.logic(op.rd, n.reverse_bits()),
            Kind::MoveImmediate => self.set(op.rd, op.immediate),
            Kind::MoveTop => self.set(op.rd, self.get(op.rd) & 0xFFFF | op.immediate),
            Kind::Move => self.set(op.rd, n),
            Kind::MoveIf => {
                self.set(op.rd, if self.holds(op.condition) { n } else { self.get(op.rd) });
            }
            Kind::FpuAdd => self.fpu(op, |_, n, m| n.wrapping_add(m), |_, n, m| (n, m)),
            Kind::FpuSub => self.fpu(op, |_, n, m| n.wrapping_sub(m), |_, n, m| (n, -m)),
            Kind::FpuMul => self.fpu(op, |_, n, m| n.wrapping_mul(m), |_, n, m| (n * m, -0.0)),
            Kind::FpuMulAdd => {
                self.fpu(op, |d, n, m| d.wrapping_add(n.wrapping_mul(m)), |d, n, m| (d, n * m));
            }
            Kind::FpuMulSub => {
                self.fpu(op, |d, n, m| d.wrapping_sub(n.wrapping_mul(m)), |d, n, m| (d, -(n * m)));
            }
            Kind::Float | Kind::Fix | Kind::Abs => return self.fpu_unary(op),
            Kind::Nop => {}
            Kind::Load1 => return self.load::<1>(op, sram, log),
            Kind::Load2 => return self.load::<2>(op, sram, log),
            Kind::Load4 => return self.load::<4>(op, sram, log),
            Kind::Load8 => return self.load::<8>(op, sram, log),
            Kind::Store1 => return self.store::<1>(op, sram, log),
            Kind::Store2 => return self.store::<2>(op, sram, log),
            Kind::Store4 => return self.store::<4>(op, sram, log),
            Kind::Store8 => return self.store::<8>(op, sram, log),
            Kind::Branch => {
                if self.holds(op.condition) {
                    return Flow::Jump(pc().wrapping_add(op.immediate));
                }
            }
            Kind::BranchAndLink => {
                self.set(op.rd, pc().wrapping_add(op.bytes.into()));
                return Flow::Jump(pc().wrapping_add(op.immediate));
            }
            Kind::Jump => return Flow::Jump(n),
            Kind::JumpAndLink => {
                self.set(op.rd, pc().wrapping_add(op.bytes.into()));
                return Flow::Jump(n);
            }
            Kind::Other => return Flow::Refused,
        }
        Flow::Next
    }

    #[inline(always)]
    pub fn offset_address(&self, op: &Op) -> u32 {
        let index = self.get(op.rm).wrapping_mul(op.index_sign as u32);
        self.get(op.rn).wrapping_add(op.immediate).wrapping_add(index)
    }

    /// The address that a load or a store uses.
    #[inline(always)]
    pub fn address(&self, op: &Op) -> u32 {
        if op.post_modify { self.get(op.rn) } else { self.offset_address(op) }
    }

    #[inline(always)]
    pub fn post_modify(&mut self, op: &Op) {
        if op.post_modify {
            self.set(op.rn, self.offset_address(op));
        }
    }

    #[inline(always)]
    fn load<const BYTES: u32>(&mut self, op: &Op, sram: &Sram, log: &mut Accesses) -> Flow {
        let address = self.address(op);
        if !is_local(address, BYTES) {
            return Flow::Refused;
        }
        log.note(address);
        self.post_modify(op);
        self.set_data(op.rd, BYTES, sram.read(address, BYTES));
        Flow::Next
    }

    #[inline(always)]
    fn store<const BYTES: u32>(&mut self, op: &Op, sram: &mut Sram, log: &mut Accesses) -> Flow {
        let address = self.address(op);
        if !is_local(address, BYTES) || !sram.store(address, BYTES, self.get_data(op.rd, BYTES)) {
            return Flow::Refused;
        }
        log.note(address);
        self.post_modify(op);
        Flow::Next
    }

    #[inline(always)]
    fn add(&mut self, rd: u8, n: u32, m: u32) {
        let (sum, carry) = n.overflowing_add(m);
        self.arithmetic(rd, sum, carry, (n as i32).overflowing_add(m as i32).1);
    }

    #[inline(always)]
    fn subtract(&mut self, rd: u8, n: u32, m: u32) {
        let (difference, borrow) = n.overflowing_sub(m);
        self.arithmetic(rd, difference, !borrow, (n as i32).overflowing_sub(m as i32).1);
    }

    #[inline(always)]
    fn logic(&mut self, rd: u8, result: u32) {
        self.arithmetic(rd, result, false, false);
    }

    #[inline(always)]
    fn arithmetic(&mut self, rd: u8, result: u32, carry: bool, overflow: bool) {
        self.set(rd, result);
        self.flags = IntegerFlags { result: (result as i32).into(), carry, overflow };
        self.has_overflowed |= overflow;
    }
}
