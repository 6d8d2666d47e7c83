//! Builds the stack frame, once it is known what must be saved.
//!
//! Saves and spills go where the compiler's saves were: above its locals and below the caller's
//! arguments. That area grows or shrinks to fit, unless a pointer might cross it.

use eshmem_contract::role::MAIN_SYMBOL;
use eshmem_isa::Size;

use super::{Context, NoRoom};
use crate::{
    flow,
    ir::{BlockId, Body, Frame, FunctionId, Indexing, Inst, Op, Operand, Operand::Int, Reg},
    program::Program,
    registers::{CALLEE_SAVED, CALLER_SAVED, Mask, members},
};

/// LLVM relies on this for locals that are aligned to it.
const STACK_ALIGNMENT: u32 = 16;

/// The functions that run once, with nothing of their callers' in registers: the program's entry
/// and C's `main`. They save none, and their summaries say so.
pub fn outermost(program: &Program) -> Vec<FunctionId> {
    let (reachable, address_taken) = (program.reachable(), program.address_taken());
    let call = |caller| program.callees(caller).into_iter().map(move |callee| (caller, callee));
    let calls = Vec::from_iter(reachable.iter().copied().flat_map(call));
    let runs_once = |&id: &FunctionId| {
        let mut callers = calls.iter().filter(|it| it.1 == id).map(|it| &program.functions[it.0]);
        // Assembly counts on the convention, and reads no summary.
        [MAIN_SYMBOL, "main"].contains(&program.functions[id].name.as_str())
            && callers.next().is_some_and(|caller| caller.body().is_some())
            && callers.next().is_none()
            && !address_taken.contains(&id)
    };
    reachable.iter().copied().filter(runs_once).collect()
}

/// Also notes in the summary which registers the function changes.
pub fn build(body: &mut Body, context: &Context) -> Result<(), NoRoom> {
    let slots_up_to = |inst: &Inst| match inst.op {
        Op::Spill(slot) | Op::Reload(slot) => slot + 1,
        _ => 0,
    };
    let spill_slots = body.insts().map(slots_up_to).max().unwrap_or(0);
    // What happens on the way to a panic matters to no caller.
    let returns = flow::reaches_exit(body);
    let returning =
        || body.order.iter().filter(|&&id| returns[id]).flat_map(|&id| &body.blocks[id].insts);
    let written = returning().filter(|inst| !matches!(inst.op, Op::Enter(_)));
    let written = written.fold(0, |mask, inst| mask | defined(inst) | context.clobbers(inst.op));
    let base = if spill_slots > 0 && body.frame.is_dynamic { Reg::SPILL_BASE } else { Reg::SP };
    let kept = if context.is_outermost { 0 } else { CALLEE_SAVED };
    let (mut saved, changeable) =
        ((written | base.bit()) & kept, (CALLER_SAVED | CALLEE_SAVED) & !kept);
    let mut link = Reg::LR;
    if returning().any(|inst| matches!(inst.op, Op::Call(_))) {
        let named =
            body.insts().flat_map(Inst::registers).fold(0, |mask, register| mask | register.bit());
        match members(changeable & !written & !named & !base.bit())
            .last()
            .filter(|_| saved & 1 << 15 == 0)
        {
            Some(spare) => link = Reg(spare),
            None => saved |= Reg::LR.bit(),
        }
    }

    let pairs = saved & saved >> 1 & 0x5555_5555_5555_5555;
    let singles = saved & !pairs & !(pairs << 1);
    let needed = 4 * (saved.count_ones() + spill_slots) as i32;
    if base != Reg::SP && body.insts().any(|inst| inst.defs.contains(&base)) {
        return Err(NoRoom);
    }
    resize(body, needed).ok_or(NoRoom)?;
    let mut free: Vec<i32> = body.frame.save_area.clone().step_by(4).collect();
    let mut saves = Vec::new();
    let mut words: Vec<u32> = members(singles).collect();
    for low in members(pairs) {
        match free.windows(2).position(|slots| slots[0] % 8 == 0 && slots[1] == slots[0] + 4) {
            Some(at) => saves.push((
                Size::Double,
                vec![Reg(low), Reg(low + 1)],
                free.drain(at..at + 2).next().expect("there are two"),
            )),
            None => words.extend([low, low + 1]),
        }
    }
    saves.extend(words.into_iter().map(|number| (Size::Word, vec![Reg(number)], free.remove(0))));
    for inst in body.insts_mut() {
        let (op, slot) = match inst.op {
            Op::Spill(slot) => (Op::Store(Size::Word, Indexing::Offset), slot),
            Op::Reload(slot) => (Op::Load(Size::Word, Indexing::Offset), slot),
            _ => continue,
        };
        inst.op = op;
        inst.args.splice(0..0, [base.into(), Int(free[slot as usize])]);
    }

    let frame = Saves { size: body.frame.size, saves, link, base };
    let (heads, is_open) = open_region(body, &returns, base, saved == 0 && link == Reg::LR);
    for id in body.order.clone() {
        let block = &mut body.blocks[id];
        let (exit, origin) = (block.terminator().op, block.terminator().origin);
        let link = if is_open[id] { link } else { Reg::LR };
        if is_open[id] && matches!(exit, Op::Return(_) | Op::TailCall(_)) {
            block.append(frame.epilogue(origin));
        }
        match exit {
            Op::Return(_) => block.terminator_mut().args.push(link.into()),
            Op::TailCall(_) if link != Reg::LR => {
                block.append([Inst::new(Op::Move, &[Reg::LR], &[link.into()], origin)]);
            }
            _ => {}
        }
        if heads.contains(&id) {
            block.insts.splice(0..0, frame.prologue(block.insts[0].origin, returns[id]));
        }
    }
    if body.frame.is_pinned {
        body.blocks.iter_mut().for_each(|block| pair_stores(&mut block.insts));
    }
    body.summary.clobbers = (written | link.bit() | base.bit()) & changeable;
    Ok(())
}

/// A function with a `va_list` stores its argument registers side by side, so two can go at once.
fn pair_stores(insts: &mut Vec<Inst>) {
    let word = |inst: &Inst| match inst.op {
        Op::Store(Size::Word, _) => inst.frame_offset().zip(inst.args[2].reg()),
        _ => None,
    };
    let mut at = 0;
    while at < insts.len() {
        let run = Vec::from_iter(insts[at..].iter().map_while(word));
        let pair = run.first().and_then(|&(offset, register)| {
            let is_low = offset % 8 == 0;
            let other = run.iter().position(|it| it.0 == offset ^ 4)?;
            (is_low == (register.0 % 2 == 0) && run[other].1.0 == register.0 ^ 1).then_some((
                other,
                offset & !4,
                register.0 & !1,
            ))
        });
        if let Some((other, offset, low)) = pair {
            insts.remove(at + other);
            insts[at].op = Op::Store(Size::Double, Indexing::Offset);
            insts[at].args =
                vec![Reg::SP.into(), Int(offset), Reg(low).into(), Reg(low + 1).into()];
        }
        at += 1;
    }
}

fn defined(inst: &Inst) -> Mask {
    inst.defs.iter().fold(0, |mask, register| mask | register.bit())
}

/// Makes the save area hold `needed` bytes.
fn resize(body: &mut Body, needed: i32) -> Option<()> {
    let Frame { size, is_dynamic, is_pinned, ref save_area, .. } = body.frame;
    if is_pinned {
        return (needed <= save_area.len() as i32).then_some(());
    }
    // Without pointers into the frame, it ends at the last byte that is used.
    let end = |inst: &Inst| match (inst.op.access(), inst.frame_offset()) {
        (Some((bytes, _)), Some(offset))
            if !is_dynamic && !inst.args[2..].contains(&Reg::SP.into()) =>
        {
            if offset < save_area.start { offset + bytes.bytes() as i32 } else { 0 }
        }
        _ => save_area.start,
    };
    let locals = body.insts().filter(|inst| inst.reads(Reg::SP)).map(end).max().unwrap_or(0);
    let locals = (locals as u32).next_multiple_of(4);
    let new_size = (locals + needed as u32).next_multiple_of(STACK_ALIGNMENT) as i32;
    for inst in body.insts_mut() {
        if let Some(offset) = inst.frame_offset().filter(|&offset| offset >= size && !is_dynamic) {
            inst.args[1] = Int(offset - size + new_size);
        }
    }
    body.frame.size = new_size;
    body.frame.save_area = locals as i32..new_size;
    Some(())
}

/// The blocks that open the frame, and for each block whether it runs with the frame open.
/// Where `is_cheap`, opening is one instruction and may be repeated.
fn open_region(
    body: &Body,
    returns: &[bool],
    base: Reg,
    is_cheap: bool,
) -> (Vec<BlockId>, Vec<bool>) {
    let needs_frame = |&id: &BlockId| {
        body.blocks[id].insts.iter().any(|inst| {
            inst.reads(Reg::SP)
                || inst.reads(base)
                || (returns[id]
                    && (matches!(inst.op, Op::Call(_)) || defined(inst) & CALLEE_SAVED != 0))
        })
    };
    let needing = body.order.iter().copied().filter(needs_frame);
    let mut is_open = vec![false; body.blocks.len()];
    for id in flow::postorder(body.blocks.len(), needing, |id| body.blocks[id].successors.clone()) {
        is_open[id] = true;
    }
    let predecessors = flow::predecessors(body);
    let is_head =
        |&id: &BlockId| is_open[id] && predecessors[id].iter().any(|&from| !is_open[from]);
    let heads: Vec<BlockId> = body.order.iter().copied().filter(is_head).collect();
    let is_clean = heads.iter().all(|&id| predecessors[id].iter().all(|&from| !is_open[from]));
    let full_prologues = heads.iter().filter(|&&id| returns[id] && !is_cheap).count();
    if !is_open[0] && is_clean && full_prologues <= 1 && heads.len() <= 2 {
        (heads, is_open)
    } else {
        (vec![0], vec![true; body.blocks.len()])
    }
}

struct Saves {
    size: i32,
    /// What is saved, and at which offset.
    saves: Vec<(Size, Vec<Reg>, i32)>,
    /// Where the return address waits, if not on the stack.
    link: Reg,
    /// What the spill slots are found from.
    base: Reg,
}

impl Saves {
    fn adjust(by: i32, origin: u32) -> Option<Inst> {
        (by != 0).then(|| Inst::new(Op::ADD, &[Reg::SP], &[Reg::SP.into(), Int(by)], origin))
    }

    fn prologue(&self, origin: u32, may_return: bool) -> Vec<Inst> {
        let mut insts = Vec::from_iter(Self::adjust(-self.size, origin));
        for (size, registers, offset) in self.saves.iter().filter(|_| may_return) {
            let mut args = vec![Reg::SP.into(), Int(*offset)];
            args.extend(registers.iter().map(|&register| Operand::Reg(register)));
            insts.push(Inst::new(Op::Store(*size, Indexing::Offset), &[], &args, origin));
        }
        if self.base != Reg::SP {
            insts.push(Inst::new(Op::Move, &[self.base], &[Reg::SP.into()], origin));
        }
        if self.link != Reg::LR && may_return {
            insts.push(Inst::new(Op::Move, &[self.link], &[Reg::LR.into()], origin));
        }
        insts
    }

    fn epilogue(&self, origin: u32) -> Vec<Inst> {
        let restore = |(size, registers, offset): &(Size, Vec<Reg>, i32)| {
            Inst::new(
                Op::Load(*size, Indexing::Offset),
                registers,
                &[Reg::SP.into(), Int(*offset)],
                origin,
            )
        };
        let mut insts: Vec<Inst> = self.saves.iter().rev().map(restore).collect();
        match (insts.last_mut(), self.saves.first()) {
            // The last load can close the frame.
            (Some(last), Some(&(size, _, 0))) if self.size < 2048 => {
                last.op = Op::Load(size, Indexing::PostModify);
                last.args[1] = Int(self.size);
                last.defs.push(Reg::SP);
            }
            _ => insts.extend(Self::adjust(self.size, origin)),
        }
        insts
    }
}
