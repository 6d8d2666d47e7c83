//! Spells a function's instructions as the isa crate has them, in the order of its blocks.

use std::collections::BTreeMap;

use eshmem_contract::mailbox;
use eshmem_isa::{
    Address, AluOp, Condition, Control, FpuUnaryOp, Instruction, Register, Shift, Size, Special,
};

use super::item::{Item, access};
use crate::{
    flow,
    ir::{BlockId, Body, Call, Callee, Indexing, Inst, Op, Operand, Operand::Int, Reg, inverse},
    place::Area,
};

/// An item, and the RV32 address that it comes from.
pub type Code = Vec<(Item, u32)>;

/// The code of the blocks that `areas` puts in `area`.
pub fn emit(body: &Body, areas: &[Area], area: Area, for_size: bool) -> Code {
    let is_empty = |id: BlockId| {
        let block = &body.blocks[id];
        let is_silent = |inst: &Inst| matches!(inst.op, Op::Jump | Op::Fence);
        id != 0 && block.label.is_none() && block.insts.iter().all(is_silent)
    };
    // The bound ends an empty endless loop, whose blocks then stay.
    let destination = |start: BlockId| {
        let chain =
            std::iter::successors(Some(start), |&id| body.blocks[id].successors.first().copied());
        chain.take(8).find(|&id| !is_empty(id)).unwrap_or(start)
    };
    let order: Vec<BlockId> = body
        .order
        .iter()
        .copied()
        .filter(|&id| areas[id] == area && destination(id) == id)
        .collect();
    let is_far = |id: BlockId| areas[id].memory() != area.memory();

    let mut emitter = Emitter { code: Vec::new(), origin: 0 };
    for (position, &id) in order.iter().enumerate() {
        let block = &body.blocks[id];
        emitter.item(Item::Label(id));
        for (inst, flags_are_live) in block.insts.iter().zip(flow::flags_live_after(&block.insts)) {
            emitter.origin = inst.origin;
            emitter.inst(inst, flags_are_live);
        }
        let next = order.get(position + 1).copied();
        let targets: Vec<BlockId> = block.successors.iter().map(|&to| destination(to)).collect();
        let otherwise = match (block.terminator().op, &targets[..]) {
            (Op::Jump, &[target]) => target,
            (Op::Branch(condition), &[taken, other]) if Some(taken) == next => {
                emitter.item(Item::Branch(inverse(condition), other));
                taken
            }
            (Op::Branch(condition), &[taken, other]) => {
                emitter.item(Item::Branch(condition, taken));
                other
            }
            _ => continue,
        };
        match &body.blocks[otherwise].insts[..] {
            _ if Some(otherwise) == next => {}
            // Returning at once is four cycles sooner than branching to a return.
            [exit @ Inst { op: Op::Return(_), .. }] if !for_size => {
                emitter.origin = exit.origin;
                emitter.inst(exit, false);
            }
            _ if is_far(otherwise) => emitter.item(Item::Leap(otherwise)),
            _ => emitter.item(Item::Branch(Condition::Always, otherwise)),
        }
    }

    if areas.iter().all(|&it| it == area) {
        drop_unused_returns(&mut emitter.code, body);
    }

    // No branch reaches the other memory, so a leap at the end stands in for each block there.
    let far = emitter.code.iter().filter_map(|&(item, origin)| match item {
        Item::Branch(_, block) if is_far(block) => Some((block, origin)),
        _ => None,
    });
    for (block, origin) in far.collect::<BTreeMap<_, _>>() {
        emitter.code.extend([(Item::Label(block), origin), (Item::Leap(block), origin)]);
    }
    emitter.code
}

/// Leaves out a lone return that nothing leads to, since each jump to it became a return itself.
fn drop_unused_returns(code: &mut Code, body: &Body) {
    use Instruction::Jump;
    for at in (2..code.len()).rev() {
        let (before, label, exit) = (code[at - 2].0, code[at - 1].0, code[at].0);
        if let (Item::Label(id), Item::Plain(Jump { .. })) = (label, exit)
            && matches!(before, Item::Plain(Jump { .. }) | Item::Branch(Condition::Always, _))
            && body.blocks[id].label.is_none()
            && !code.iter().any(|&(item, _)| matches!(item, Item::Branch(_, to) if to == id))
        {
            code.remove(at);
        }
    }
}

/// The shortest instructions that put `value` in `rd`.
pub fn constant(rd: Register, value: i32, may_set_flags: bool) -> Vec<Instruction> {
    let small = |value: i32| Instruction::MoveImmediate { rd, value: value as u16 };
    let shift = |op, count: u32| Instruction::ShiftImmediate { op, rd, rn: rd, count: count as u8 };
    let zeros = value.trailing_zeros();
    match value {
        0..=0xffff => vec![small(value)],
        -4..0 if may_set_flags => vec![small(0), Instruction::AddImmediate { rd, rn: rd, value }],
        _ if may_set_flags && value as u32 >> zeros < 256 => {
            vec![small((value as u32 >> zeros) as i32), shift(Shift::Lsl, zeros)]
        }
        -1024..0 if may_set_flags => {
            vec![small(0), Instruction::AddImmediate { rd, rn: rd, value }]
        }
        _ => vec![small(value), Instruction::MoveTop { rd, value: (value >> 16) as u16 }],
    }
}

struct Emitter {
    code: Code,
    origin: u32,
}

impl Emitter {
    fn item(&mut self, item: Item) {
        self.code.push((item, self.origin));
    }

    /// The scratch register, holding `value`.
    fn scratch(&mut self, value: i32) -> Register {
        constant(Reg::SCRATCH.into(), value, false)
            .into_iter()
            .for_each(|i| self.item(Item::Plain(i)));
        Reg::SCRATCH.into()
    }

    fn inst(&mut self, inst: &Inst, flags_are_live: bool) {
        let register = |index: usize| {
            Register::from(inst.args[index].reg().expect("selection gave it a register"))
        };
        let last = || register(inst.args.len() - 1);
        let rd = inst.defs.first().copied().unwrap_or(Reg::SCRATCH).into();
        let instruction = match (inst.op, &inst.args[..]) {
            (Op::Move, &[Int(value)]) => {
                return constant(rd, value, !flags_are_live)
                    .into_iter()
                    .for_each(|i| self.item(Item::Plain(i)));
            }
            (Op::Move, &[address @ Operand::Address(..)]) => {
                return self.item(Item::Address(rd, address));
            }
            (Op::Move, _) => {
                Instruction::Move { condition: Condition::Always, rd, rn: register(0) }
            }
            (Op::MoveIf(condition), _) => Instruction::Move { condition, rd, rn: register(1) },
            (Op::Alu(op), &[_, Int(value)]) => self.immediate(op, rd, register(0), value),
            (Op::Alu(op), _) => Instruction::Alu { op, rd, rn: register(0), rm: register(1) },
            (Op::Fpu(op, _), args) => {
                Instruction::Fpu { op, rd, rn: register(args.len() - 2), rm: last() }
            }
            (Op::IntToFloat, _) => Instruction::FpuUnary { op: FpuUnaryOp::Float, rd, rn: last() },
            (Op::FloatToInt, _) => Instruction::FpuUnary { op: FpuUnaryOp::Fix, rd, rn: last() },
            (Op::Load(size, indexing) | Op::Store(size, indexing), &[base, offset, ..]) => {
                let is_load = matches!(inst.op, Op::Load(..));
                let rd = if is_load { rd } else { register(2) };
                if base.is_constant() {
                    return self.item(Item::Static { is_load, size, rd, address: base });
                }
                access(is_load, size, rd, self.address(size, indexing, register(0), offset))
            }
            (Op::TestSet, _) => Instruction::TestSet {
                size: Size::Word,
                rd,
                base: register(0),
                index: register(1),
                subtract: false,
            },
            (Op::ReadSpecial(special), _) => Instruction::MoveFromSpecial { rd, special },
            (Op::WriteSpecial(special), _) => Instruction::MoveToSpecial { special, rn: last() },
            (Op::SetMode(mode), _) => {
                Instruction::MoveToSpecial { special: Special::CONFIG, rn: mode.register().into() }
            }
            // This is half as long as UNIMPL, and no handler of the program's can swallow it.
            (Op::Control(Control::Unimpl), _) => {
                Instruction::Trap { number: mailbox::UNREACHABLE_TRAP }
            }
            (Op::Control(control), _) => Instruction::Control(control),
            (Op::Probe(call), args) => {
                self.item(Item::Probe(call));
                for &[base, addend] in args.as_chunks().0 {
                    let Int(addend) = addend else { unreachable!("lifting made it a number") };
                    self.item(Item::Value(base, addend));
                }
                return;
            }
            (Op::Assembly(piece), _) => return self.item(Item::Assembly(piece.address)),
            (Op::Trap(_), _) => Instruction::Trap { number: mailbox::TRAP },
            (Op::Call(Call { callee: Callee::Direct(function), .. }), _) => {
                return self.item(Item::Transfer { function, is_call: true });
            }
            (Op::TailCall(Call { callee: Callee::Direct(function), .. }), _) => {
                return self.item(Item::Transfer { function, is_call: false });
            }
            (Op::Call(_), _) => Instruction::JumpAndLink { rn: last() },
            (Op::TailCall(_) | Op::JumpTable | Op::Return(_), _) => {
                Instruction::Jump { rn: last() }
            }
            (Op::Enter(_) | Op::Fence | Op::Jump | Op::Branch(_) | Op::Unreachable, _) => return,
            (op, _) => unreachable!("{op:?} is gone by now"),
        };
        self.item(Item::Plain(instruction));
    }

    fn immediate(&mut self, op: AluOp, rd: Register, rn: Register, value: i32) -> Instruction {
        let shift = |op| Instruction::ShiftImmediate { op, rd, rn, count: value as u8 };
        match (op, value) {
            // The opposite operation on the negative sets the same flags, and just fits.
            (AluOp::Add, 4 | 1024) => Instruction::SubImmediate { rd, rn, value: -value },
            (AluOp::Sub, 4) => Instruction::AddImmediate { rd, rn, value: -value },
            (AluOp::Add, -1024..1024) => Instruction::AddImmediate { rd, rn, value },
            (AluOp::Add, ..0) => {
                Instruction::Alu { op: AluOp::Sub, rd, rn, rm: self.scratch(value.wrapping_neg()) }
            }
            (AluOp::Sub, -1024..1024) => Instruction::SubImmediate { rd, rn, value },
            (AluOp::Lsl, _) => shift(Shift::Lsl),
            (AluOp::Lsr, _) => shift(Shift::Lsr),
            (AluOp::Asr, _) => shift(Shift::Asr),
            _ => Instruction::Alu { op, rd, rn, rm: self.scratch(value) },
        }
    }

    fn address(
        &mut self,
        size: Size,
        indexing: Indexing,
        base: Register,
        offset: Operand,
    ) -> Address {
        let index = match (offset, indexing) {
            (Int(offset), _) if offset.unsigned_abs() >= 2048 * size.bytes() => {
                self.scratch(offset)
            }
            (Int(offset), Indexing::Offset) => return Address::Offset { base, offset },
            (Int(offset), Indexing::PostModify) => return Address::PostOffset { base, offset },
            _ => offset.reg().expect("selection gave it a register").into(),
        };
        match indexing {
            Indexing::Offset => Address::Index { base, index, subtract: false },
            Indexing::PostModify => Address::PostIndex { base, index, subtract: false },
        }
    }
}
