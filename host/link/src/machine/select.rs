//! Makes each instruction one that the Epiphany has, still on virtual registers.
//!
//! Where the machine ties operands together (a multiply-add's addend, a doubleword's pair, a call's
//! registers) they are copied to new registers, and coalescing removes the copies that it can.

use eshmem_isa::{AluOp, Condition, Condition::*, FpuOp, Size};

use super::Context;
use crate::{
    flow::Loops,
    ir::{
        Body, Builder, Call, Callee, Form, Inst, Op, Operand, Operand::Int, Reg, inverse, mirrored,
    },
    registers::{Mask, members, rv32},
};

pub fn select(body: &mut Body, context: &Context) {
    let loops = Loops::of(body);
    let mut is_defined = vec![false; body.register_count as usize];
    is_defined[..64].fill(true);
    for inst in body.insts().filter(|inst| inst.op != Op::Undefined) {
        inst.defs.iter().for_each(|register| is_defined[register.index()] = true);
    }
    body.rewrite(|builder, id, inst| {
        let hoists_constants = loops.depth[id] > 0 && !context.for_size;
        Selector { builder, context, is_defined: &is_defined, hoists_constants }.select(inst);
    });
    body.form = Form::Selected;
}

/// Whether one MOV makes the constant, as it does any local address.
pub fn is_one_instruction(constant: Operand) -> bool {
    matches!(constant, Int(0..=0xffff) | Operand::Address(..))
}

fn fits_add(value: i32) -> bool {
    (-1024..=1024).contains(&value)
}

struct Selector<'a, 'b> {
    builder: &'a mut Builder<'b>,
    context: &'a Context,
    is_defined: &'a [bool],
    /// Whether a constant is free here, because it will be made outside the loop.
    hoists_constants: bool,
}

impl Selector<'_, '_> {
    fn in_register(&mut self, operand: Operand) -> Operand {
        if operand.is_constant() { self.builder.value(Op::Move, &[operand]) } else { operand }
    }

    /// A costly constant passes through a register of its own, which others may share.
    fn copy(&mut self, to: Reg, from: Operand) {
        let from = if is_one_instruction(from) { from } else { self.in_register(from) };
        self.builder.emit(Op::Move, &[to], &[from]);
    }

    fn copied(&mut self, from: Operand) -> Reg {
        let to = self.builder.temporary();
        self.copy(to, from);
        to
    }

    fn select(&mut self, inst: Inst) {
        let (op, defs) = (inst.op, &inst.defs[..]);
        match (op, &inst.args[..]) {
            (Op::Move, &[from]) => self.copy(defs[0], from),
            (Op::Alu(alu), &[a, b]) => self.arithmetic(alu, defs[0], a, b),
            (Op::SignExtend(bits), &[a]) => {
                self.shift_twice(Op::LSL, Op::ASR, defs[0], a, 32 - u32::from(bits))
            }
            (Op::Fpu(FpuOp::MulAdd | FpuOp::MulSub, _), &[addend, a, b]) => {
                let [a, b] = [a, b].map(|factor| self.in_register(factor));
                let sum = self.copied(addend);
                self.builder.emit(op, &[sum], &[sum.into(), a, b]);
                self.copy(defs[0], sum.into());
            }
            (Op::Select(condition), &[a, b, yes, no]) => {
                // Start from the value that the result's register is likeliest to hold already.
                let swaps = yes == defs[0].into()
                    || (yes.is_constant()
                        && !no.is_constant()
                        && no != defs[0].into()
                        && !self.hoists_constants);
                let (condition, yes, no) =
                    if swaps { (inverse(condition), no, yes) } else { (condition, yes, no) };
                let yes = self.in_register(yes);
                let condition = self.compare(condition, a, b);
                let result = self.copied(no);
                self.builder.emit(Op::MoveIf(condition), &[result], &[result.into(), yes]);
                self.copy(defs[0], result.into());
            }
            (Op::Branch(condition), &[a, b]) => {
                let condition = self.compare(condition, a, b);
                self.builder.emit(Op::Branch(condition), &[], &[]);
            }
            (Op::Load(size, _), &[base, offset]) => {
                let place = self.place(size, base, offset);
                let loaded: Vec<Reg> = defs.iter().map(|_| self.builder.temporary()).collect();
                let load = Inst::new(op, &loaded, &place, inst.origin);
                self.builder.insts.push(Inst { is_free: inst.is_free, ..load });
                defs.iter().zip(loaded).for_each(|(&to, from)| self.copy(to, from.into()));
            }
            (Op::Store(size, _), &[base, offset, ref values @ ..]) => {
                let mut args = self.place(size, base, offset).to_vec();
                for &value in values {
                    let value = self.in_register(value);
                    args.push(if size == Size::Double { self.copied(value).into() } else { value });
                }
                self.builder.emit(op, &[], &args);
            }
            (Op::TestSet, &[base, index, value]) => {
                let [base, index] = [base, index].map(|part| self.in_register(part));
                let word = self.copied(value);
                self.builder.emit(op, &[word], &[base, index, word.into()]);
                self.copy(defs[0], word.into());
            }
            (Op::Builtin(builtin), args) => {
                let (inputs, outputs) =
                    (rv32::first_arguments(args.len() as u32), 1 << (10 + builtin.result()));
                let call = Call { callee: Callee::Direct(builtin.id()), inputs, outputs };
                self.exchange(Op::Call(call), inputs, args, outputs, defs);
            }
            (Op::Call(call) | Op::TailCall(call), args) => {
                self.exchange(op, call.inputs, args, call.outputs, defs);
            }
            (Op::Trap(inputs), args) => {
                self.exchange(op, inputs, args, rv32::first_arguments(1), defs)
            }
            (Op::Assembly(piece), args) => {
                self.exchange_by(Reg, op, piece.reads, args, piece.writes, defs);
            }
            (Op::Probe(_), args) => self.builder.emit(op, &[], args),
            (Op::Enter(outputs), _) => self.exchange(op, 0, &[], outputs, defs),
            (Op::Return(inputs), args) => self.exchange(op, inputs, args, 0, &[]),
            (_, args) => {
                let args: Vec<_> =
                    args.iter().map(|&argument| self.in_register(argument)).collect();
                self.builder.emit(op, defs, &args);
            }
        }
    }

    /// Passes `args` and receives `defs` in the registers that the calling convention names.
    fn exchange(&mut self, op: Op, inputs: Mask, args: &[Operand], outputs: Mask, defs: &[Reg]) {
        self.exchange_by(rv32::carrier, op, inputs, args, outputs, defs);
    }

    /// `carrier` gives the real register for each bit of the masks.
    fn exchange_by(
        &mut self,
        carrier: fn(u32) -> Reg,
        op: Op,
        inputs: Mask,
        args: &[Operand],
        outputs: Mask,
        defs: &[Reg],
    ) {
        let (passed, target) = args.split_at(inputs.count_ones() as usize);
        let target = target.first().map(|&target| self.in_register(target));
        let mut pairs: Vec<_> = members(inputs).map(carrier).zip(passed.iter().copied()).collect();
        pairs.retain(|(_, value)| {
            value.reg().is_none_or(|r| self.is_defined.get(r.index()) != Some(&false))
        });
        // Constants go last, when the registers that they overwrite have been read.
        pairs.sort_by_key(|(_, value)| value.is_constant());
        pairs.iter().for_each(|&(carrier, value)| self.copy(carrier, value));
        let args: Vec<Operand> =
            pairs.iter().map(|&(carrier, _)| carrier.into()).chain(target).collect();
        let carriers: Vec<Reg> = members(outputs).map(carrier).collect();
        self.builder.emit(op, &carriers, &args);
        defs.iter().zip(carriers).for_each(|(&to, carrier)| self.copy(to, carrier.into()));
    }

    fn shift_twice(&mut self, first: Op, second: Op, d: Reg, a: Operand, count: u32) {
        let a = self.in_register(a);
        let shifted = self.builder.value(first, &[a, Int(count as i32)]);
        self.builder.emit(second, &[d], &[shifted, Int(count as i32)]);
    }

    fn arithmetic(&mut self, alu: AluOp, d: Reg, a: Operand, b: Operand) {
        use AluOp::*;
        let (alu, b) = match (alu, b) {
            (Add, Int(value)) if fits_add(value) => (Add, b),
            (Sub, Int(value)) if fits_add(value) => (Add, Int(-value)),
            (Add, Int(value @ -0xffff..0)) => (Sub, self.in_register(Int(-value))),
            (Lsl | Lsr | Asr, Int(count)) => (alu, Int(count & 31)),
            (And, Int(mask)) if !self.hoists_constants && !matches!(mask, -1..=0xff) => {
                let (high, low) = (mask.leading_zeros(), mask.trailing_zeros());
                match (high + low + mask.count_ones(), high, low) {
                    (32, _, 0) => return self.shift_twice(Op::LSL, Op::LSR, d, a, high),
                    (32, 0, _) => return self.shift_twice(Op::LSR, Op::LSL, d, a, low),
                    _ => (alu, self.in_register(b)),
                }
            }
            _ => (alu, self.in_register(b)),
        };
        let a = self.in_register(a);
        self.builder.emit(Op::Alu(alu), &[d], &[a, b]);
    }

    /// Sets the flags, and returns the condition to test them for.
    fn compare(&mut self, condition: Condition, a: Operand, b: Operand) -> Condition {
        if a.is_constant() && !b.is_constant() {
            return self.compare(mirrored(condition), b, a);
        }
        // One less may fit a shorter instruction.
        let (condition, b) = match (condition, b) {
            (Lt | Gte | Ltu | Gteu, Int(limit @ (5 | 1024 | 0x10000))) => {
                let inclusive = match condition {
                    Lt => Lte,
                    Gte => Gt,
                    Ltu => Lteu,
                    _ => Gtu,
                };
                (inclusive, Int(limit - 1))
            }
            _ => (condition, b),
        };
        let a = self.in_register(a);
        let b = if matches!(b, Int(-1024..1024)) { b } else { self.in_register(b) };
        self.builder.value(Op::SUB, &[a, b]);
        condition
    }

    fn place(&mut self, size: Size, base: Operand, offset: Operand) -> [Operand; 2] {
        let bytes = size.bytes() as i32;
        match (base, offset) {
            (Int(_) | Operand::Address(..), Int(offset)) => {
                let address = base.plus(offset).expect("the base is constant");
                if self.context.is_near_anchor(address, size) {
                    return [address, Int(0)];
                }
                // Neighbours share a base if the short form can reach them all from it.
                let (Int(low) | Operand::Address(_, low)) = address else { unreachable!() };
                let offset = low & (7 * bytes);
                [self.in_register(address.plus(-offset).expect("it is constant")), Int(offset)]
            }
            // An access to the frame must stay recognisable, however far it reaches.
            (Operand::Reg(Reg::SP), Int(value)) if value % bytes == 0 => [base, offset],
            (_, Int(value)) if value % bytes == 0 && (value / bytes).unsigned_abs() < 2048 => {
                [base, offset]
            }
            (_, Int(value)) if fits_add(value) => {
                [self.builder.value(Op::ADD, &[base, offset]), Int(0)]
            }
            _ => [base, offset].map(|part| self.in_register(part)),
        }
    }
}
