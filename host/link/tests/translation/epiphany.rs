//! Steps through translated code to list its accesses, which the emulator does not report.

use eshmem_contract::mailbox;
use eshmem_isa::{
    Address, AluOp, Condition, FpuOp, FpuUnaryOp, Instruction, Register, Shift, Size, Width,
};

use crate::harness::{Event, Memory};

/// Runs from the reset vector to `TRAP 3`, and returns the lowest value of the stack pointer.
pub fn run(memory: &mut Memory) -> u32 {
    let mut core = Core { r: [0xDEAD_BEEF; 64], config: 0, flags: [false; 4] };
    let (mut pc, mut lowest) = (0, u32::MAX);
    loop {
        let (bits, here) = (memory.fetch(pc), pc);
        let width = Width::of(bits as u16);
        pc += width.bytes();
        let bits = if width == Width::Short { bits & 0xffff } else { bits };
        let (r, link) = (core.r, Register::LR.index());
        match Instruction::decode(bits).unwrap() {
            Instruction::Trap { number: mailbox::TRAP } => {
                memory.events.push(Event::Request([r[0], r[1], r[2], r[3]]))
            }
            Instruction::Trap { number: 3 } => return lowest,
            Instruction::Branch { condition, offset } if core.holds(condition) => {
                pc = here.wrapping_add_signed(offset)
            }
            Instruction::Branch { .. } | Instruction::NOP => {}
            Instruction::BranchAndLink { offset } => {
                (core.r[link], pc) = (pc, here.wrapping_add_signed(offset))
            }
            Instruction::Jump { rn } => pc = r[rn.index()],
            Instruction::JumpAndLink { rn } => (core.r[link], pc) = (pc, r[rn.index()]),
            Instruction::Load { size, rd, address } => {
                let value = memory.load(core.address(address), size.bytes());
                core.r[rd.index()] = value as u32;
                if size == Size::Double {
                    core.r[rd.next().index()] = (value >> 32) as u32;
                }
            }
            Instruction::Store { size, rd, address } => {
                let value = u64::from(r[rd.index() | 1]) << 32 | u64::from(r[rd.index()]);
                memory.store(core.address(address), size.bytes(), value);
            }
            Instruction::MoveToSpecial { rn, .. } => core.config = r[rn.index()],
            other => {
                let (rd, value) = core.compute(other);
                core.r[rd.index()] = value;
            }
        }
        lowest = lowest.min(core.r[Register::SP.index()]);
    }
}

struct Core {
    r: [u32; 64],
    config: u32,
    /// Zero, negative, carry and overflow.
    flags: [bool; 4],
}

impl Core {
    fn holds(&self, condition: Condition) -> bool {
        let [zero, negative, carry, overflow] = self.flags;
        match condition {
            Condition::Always => true,
            Condition::Eq => zero,
            Condition::Gteu => carry,
            Condition::Gtu => carry && !zero,
            Condition::Gte => negative == overflow,
            Condition::Gt => negative == overflow && !zero,
            _ => !self.holds(condition.inverse().unwrap()),
        }
    }

    fn address(&mut self, address: Address) -> u32 {
        let offset = match address {
            Address::Offset { offset, .. } | Address::PostOffset { offset, .. } => offset as u32,
            Address::Index { index, subtract, .. } | Address::PostIndex { index, subtract, .. } => {
                if subtract {
                    self.r[index.index()].wrapping_neg()
                } else {
                    self.r[index.index()]
                }
            }
        };
        let base = &mut self.r[address.base().index()];
        let sum = base.wrapping_add(offset);
        if address.modifies_base() { std::mem::replace(base, sum) } else { sum }
    }

    fn alu(&mut self, op: AluOp, a: u32, b: u32) -> u32 {
        let (value, carry, overflow) = match op {
            AluOp::Add => (
                a.wrapping_add(b),
                a.checked_add(b).is_none(),
                (a as i32).checked_add(b as i32).is_none(),
            ),
            AluOp::Sub => (a.wrapping_sub(b), a >= b, (a as i32).checked_sub(b as i32).is_none()),
            AluOp::And => (a & b, false, false),
            AluOp::Orr => (a | b, false, false),
            AluOp::Eor => (a ^ b, false, false),
            AluOp::Lsl => (a.wrapping_shl(b), false, false),
            AluOp::Lsr => (a.wrapping_shr(b), false, false),
            AluOp::Asr => ((a as i32).wrapping_shr(b) as u32, false, false),
        };
        self.flags = [value == 0, (value as i32) < 0, carry, overflow];
        value
    }

    fn compute(&mut self, instruction: Instruction) -> (Register, u32) {
        let (registers, is_integer, truncates) =
            (self.r, self.config & 1 << 19 != 0, self.config & 1 != 0);
        let r = |register: Register| registers[register.index()];
        let f = |register: Register| f32::from_bits(r(register));
        match instruction {
            Instruction::MoveImmediate { rd, value } => (rd, value.into()),
            Instruction::MoveTop { rd, value } => (rd, r(rd) & 0xffff | u32::from(value) << 16),
            Instruction::Move { condition, rd, rn } => {
                (rd, r(if self.holds(condition) { rn } else { rd }))
            }
            Instruction::MoveFromSpecial { rd, .. } => (rd, self.config),
            Instruction::AddImmediate { rd, rn, value } => {
                (rd, self.alu(AluOp::Add, r(rn), value as u32))
            }
            Instruction::SubImmediate { rd, rn, value } => {
                (rd, self.alu(AluOp::Sub, r(rn), value as u32))
            }
            Instruction::Alu { op, rd, rn, rm } => (rd, self.alu(op, r(rn), r(rm))),
            Instruction::ShiftImmediate { op, rd, rn, count } => {
                let op = match op {
                    Shift::Lsl => AluOp::Lsl,
                    Shift::Lsr => AluOp::Lsr,
                    Shift::Asr => AluOp::Asr,
                };
                (rd, self.alu(op, r(rn), count.into()))
            }
            Instruction::Fpu { op, rd, rn, rm } if is_integer => {
                match (op, r(rn).wrapping_mul(r(rm))) {
                    (FpuOp::Add, _) => (rd, r(rn).wrapping_add(r(rm))),
                    (FpuOp::Sub, _) => (rd, r(rn).wrapping_sub(r(rm))),
                    (FpuOp::Mul, product) => (rd, product),
                    (FpuOp::MulAdd, product) => (rd, r(rd).wrapping_add(product)),
                    (FpuOp::MulSub, product) => (rd, r(rd).wrapping_sub(product)),
                }
            }
            Instruction::Fpu { op, rd, rn, rm } if !truncates => {
                let (d, n, m) = (f(rd), f(rn), f(rm));
                (
                    rd,
                    [n + m, n - m, n * m, n.mul_add(m, d), (-n).mul_add(m, d)][op as usize]
                        .to_bits(),
                )
            }
            Instruction::FpuUnary { op: FpuUnaryOp::Float, rd, rn } if !truncates => {
                (rd, (r(rn) as i32 as f32).to_bits())
            }
            Instruction::FpuUnary { op: FpuUnaryOp::Fix, rd, rn } if truncates && !is_integer => {
                (rd, f(rn) as i32 as u32)
            }
            other => panic!("unexpected `{other}` with CONFIG {:#x}", self.config),
        }
    }
}
