//! Makes room in a frame that pointers tie to the caller's arguments, as a `va_list` does.
//!
//! Nothing can go between the two. So the function copies its arguments down, and runs below them
//! as if it had been called there. Saves and spills go between the copy and the original.

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::{Condition, Size};

use crate::{
    ir::{Block, Body, Callee, FunctionId, Indexing::Offset, Inst, Op, Operand::Int, Reg},
    program::Program,
};

/// The most bytes of arguments that function `id` can get on the stack, rounded up to keep it
/// aligned. `lifted` has each function's body as lifting left it.
pub fn incoming_bytes(program: &Program, lifted: &[Option<Body>], id: FunctionId) -> i32 {
    let bodies = || lifted.iter().flatten();
    let calls = |inst: &Inst| inst.op.call().is_some_and(|call| call.callee == Callee::Direct(id));
    let hands_on = |inst: &Inst| calls(inst) && matches!(inst.op, Op::TailCall(_));
    let is_anyones =
        program.address_taken().contains(&id) || bodies().flat_map(Body::insts).any(hands_on);
    let callers = bodies().filter(|body| is_anyones || body.insts().any(calls));
    (callers.map(outgoing_bytes).max().unwrap_or(0) as u32).next_multiple_of(16) as i32
}

/// Arguments are stored from the stack pointer or a fresh copy of it, below all that is loaded.
fn outgoing_bytes(body: &Body) -> i32 {
    let (mut stored, mut loaded) = (0, i32::MAX);
    for block in &body.blocks {
        let mut bases = vec![Reg::SP];
        for inst in &block.insts {
            match (inst.op, &inst.args[..]) {
                (Op::Store(size, _), &[base, Int(offset), ..])
                    if base.reg().is_some_and(|base| bases.contains(&base)) =>
                {
                    stored = stored.max(offset + size.bytes() as i32);
                }
                (Op::Load(..), _) if !body.frame.is_dynamic => {
                    loaded = loaded.min(inst.frame_offset().unwrap_or(loaded));
                }
                _ => {}
            }
            bases.retain(|base| *base == Reg::SP || !inst.defs.contains(base));
            if inst.op == Op::ADD && inst.args == [Reg::SP.into(), Int(0)] {
                bases.push(inst.defs[0]);
            }
        }
    }
    stored.min(loaded).max(0)
}

/// Gives a lifted body a save area of `room` bytes. `None` if it leaves arguments on the stack for
/// a tail call, which would not find them in the copy.
pub fn add(mut body: Body, incoming: i32, room: i32) -> Option<Body> {
    let size = body.frame.size;
    let stores_argument = |inst: &Inst| {
        matches!(inst.op, Op::Store(..)) && inst.frame_offset().is_some_and(|at| at >= size)
    };
    if body.insts().any(stores_argument) && body.insts().any(|i| matches!(i.op, Op::TailCall(_))) {
        return None;
    }
    let distance = incoming + room;
    body.frame.size += distance;
    body.frame.save_area = size + incoming..size + distance;
    if incoming == 0 {
        return Some(body);
    }

    let [from, end, word] = [(); 3].map(|()| body.temporary());
    let origin = body.blocks[0].terminator().origin;
    let inst = |op, defs: &[Reg], args: &[_]| Inst::new(op, defs, args, origin);
    let (test, copy) = (body.blocks.len(), body.blocks.len() + 1);
    let entry = &mut body.blocks[0];
    let rest = std::mem::replace(&mut entry.successors[0], test);
    entry.append([
        inst(Op::ADD, &[from], &[Reg::SP.into(), Int(size + distance)]),
        inst(Op::ADD, &[end], &[from.into(), Int(incoming)]),
    ]);
    // A caller that passes less may be too near the top of the stack.
    let insts = vec![inst(Op::Branch(Condition::Eq), &[], &[from.into(), Int(SRAM_SIZE as i32)])];
    body.blocks.push(Block { insts, successors: vec![rest, copy], ..Block::default() });
    let insts = vec![
        inst(Op::Load(Size::Word, Offset), &[word], &[from.into(), Int(0)]),
        inst(Op::Store(Size::Word, Offset), &[], &[from.into(), Int(-distance), word.into()]),
        inst(Op::ADD, &[from], &[from.into(), Int(4)]),
        inst(Op::Branch(Condition::Ne), &[], &[from.into(), end.into()]),
    ];
    body.blocks.push(Block { insts, successors: vec![test, rest], ..Block::default() });
    body.order.splice(1..1, [test, copy]);
    Some(body)
}
