//! Checks the invariants that `ir.rs` states, so that a fault shows in the pass that made it.

use std::collections::BTreeMap;

use eshmem_isa::{AluOp, FpuOp, Size};

use crate::{
    flow::{self, Liveness, step_back},
    ir::{Block, Body, Callee, Form, Indexing, Inst, Op, Operand, Operand::Int, Reg},
    registers::Mask,
};

type Verdict = Result<(), String>;

fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// `clobbers` gives the registers that an operation's callee changes.
pub fn check(body: &Body, clobbers: impl Fn(Op) -> Mask) -> Verdict {
    check_graph(body)?;
    let mut partners = BTreeMap::new();
    for &id in &body.order {
        let block = &body.blocks[id];
        check_end(body, block).map_err(|reason| format!("b{id} {reason}"))?;
        let mut has_flags = false;
        for (index, inst) in block.insts.iter().enumerate() {
            let mut check = || {
                require(index + 1 == block.insts.len() || !inst.op.ends_block(), "is not last")?;
                require(id == 0 || !matches!(inst.op, Op::Enter(_)), "is not in the entry block")?;
                require(!inst.is_free || matches!(inst.op, Op::Load(..)), "is no load, but free")?;
                check_operands(body, inst)?;
                if body.form == Form::Lifted {
                    return require(!is_only_for_machine(inst.op), "comes before selection");
                }
                require(has_flags || !inst.op.reads_flags(), "tests flags that nothing has set")?;
                check_selected(inst)?;
                check_pair(inst, &mut partners)
            };
            check().map_err(|reason| format!("in b{id}, `{inst}` {reason}"))?;
            has_flags =
                if inst.op.sets_flags() { matches!(inst.op, Op::Alu(_)) } else { has_flags };
        }
    }
    // Once undefined values have lost their definitions, liveness says too much.
    if body.form < Form::Final { check_values(body, clobbers) } else { Ok(()) }
}

fn check_graph(body: &Body) -> Verdict {
    let mut edges = body.blocks.iter().flat_map(|block| &block.successors);
    let is_target = |&next: &usize| (1..body.blocks.len()).contains(&next);
    require(edges.all(is_target), "an edge leads to the entry, or to no block")?;
    require(body.order.first() == Some(&0), "the entry does not come first")?;
    let (mut placed, mut reached) = (body.order.clone(), flow::reverse_postorder(body));
    placed.sort_unstable();
    reached.sort_unstable();
    require(placed == reached, "the order is not of the reachable blocks, once each")?;
    let filled = body.blocks.iter().filter(|block| !block.insts.is_empty());
    require(filled.count() <= placed.len(), "a block that nothing reaches has instructions")
}

fn check_end(body: &Body, block: &Block) -> Verdict {
    let last = block.insts.last().filter(|inst| inst.op.ends_block()).ok_or("has no terminator")?;
    let successors = match last.op {
        Op::JumpTable => {
            let has_label = |&next: &usize| body.blocks[next].label.is_some();
            return require(
                block.successors.iter().all(has_label),
                "jumps to a block with no label",
            );
        }
        Op::Jump => 1,
        Op::Branch(_) => 2,
        _ => 0,
    };
    require(block.successors.len() == successors, "has the wrong number of successors")
}

fn check_operands(body: &Body, inst: &Inst) -> Verdict {
    let is_lifted = body.form == Form::Lifted;
    let count = |mask: Mask| mask.count_ones() as usize;
    let words = |size| 1 + usize::from(size == Size::Double);
    let steps = |indexing| usize::from(indexing == Indexing::PostModify);
    // Selection leaves out the values that mean nothing, and a return gains the link.
    let passed = |mask, extra: usize| match is_lifted {
        true => count(mask) + extra,
        false => inst.args.len().clamp(extra, count(mask) + 1),
    };
    let counts = match inst.op {
        Op::Enter(mask) => (count(mask), 0),
        Op::Undefined | Op::ReadSpecial(_) | Op::Reload(_) => (1, 0),
        Op::Move | Op::IntToFloat | Op::FloatToInt | Op::SignExtend(_) => (1, 1),
        Op::Fpu(FpuOp::MulAdd | FpuOp::MulSub, _) | Op::TestSet => (1, 3),
        Op::Alu(_) | Op::Fpu(..) | Op::MoveIf(_) => (1, 2),
        Op::Select(_) => (1, 4),
        Op::Builtin(_) => (1, inst.args.len().clamp(1, 2)),
        Op::Load(size, indexing) => (words(size) + steps(indexing), 2),
        Op::Store(size, indexing) => (steps(indexing), 2 + words(size)),
        Op::WriteSpecial(_) | Op::Spill(_) | Op::JumpTable => (0, 1),
        Op::Probe(_) => (0, inst.args.len() / 2 * 2),
        Op::Trap(mask) => (1, passed(mask, 0)),
        Op::Assembly(piece) => (count(piece.writes), passed(piece.reads, 0)),
        Op::Return(mask) => (0, passed(mask, 0)),
        Op::Call(call) | Op::TailCall(call) => {
            (count(call.outputs), passed(call.inputs, usize::from(call.callee == Callee::Indirect)))
        }
        Op::Branch(_) if is_lifted => (0, 2),
        _ => (0, 0),
    };
    require((inst.defs.len(), inst.args.len()) == counts, "has the wrong number of operands")?;
    let limit = if body.form >= Form::Allocated { 64 } else { body.register_count };
    let is_known = |register: Reg| register.0 < limit && register != Reg::SCRATCH;
    require(inst.registers().all(is_known), "names a register that it cannot have here")
}

fn is_only_for_machine(op: Op) -> bool {
    matches!(op, Op::MoveIf(_) | Op::Spill(_) | Op::Reload(_))
        || matches!(op.access(), Some((_, Indexing::PostModify)))
}

/// Whether the Epiphany has the instruction.
fn check_selected(inst: &Inst) -> Verdict {
    let may_be_constant = |index: usize| match (inst.op, index, inst.args[index]) {
        (Op::Move | Op::Probe(_), ..) | (Op::Alu(AluOp::Add | AluOp::Sub), 1, Int(_)) => true,
        (Op::Alu(AluOp::Lsl | AluOp::Lsr | AluOp::Asr), 1, Int(count)) => (0..32).contains(&count),
        (Op::Load(size, _) | Op::Store(size, _), 1, Int(by)) => by % size.bytes() as i32 == 0,
        (Op::Load(..) | Op::Store(..), 0, Operand::Address(..)) => inst.args[1] == Int(0),
        _ => false,
    };
    let is_encodable = |index: usize| !inst.args[index].is_constant() || may_be_constant(index);
    require((0..inst.args.len()).all(is_encodable), "has a constant that it cannot encode")?;
    let is_abstract = matches!(inst.op, Op::Select(_) | Op::SignExtend(_) | Op::Builtin(_));
    require(!is_abstract, "is left after selection")?;
    require(inst.op.tied_argument().is_none() || inst.tied().is_some(), "must change its argument")
}

/// A doubleword's registers go together wherever they are named.
fn check_pair(inst: &Inst, partners: &mut BTreeMap<Reg, (Reg, Reg)>) -> Verdict {
    let Some(pair @ (low, high)) = inst.pair() else { return Ok(()) };
    if low.is_physical() {
        return require(
            low.0 % 2 == 0 && high.0 == low.0 + 1,
            "needs an even register and the next",
        );
    }
    let agree = [low, high].map(|word| *partners.entry(word).or_insert(pair) == pair);
    require(low != high && agree == [true; 2], "pairs a register that has another partner")
}

/// Each value is set on every path to its use, and no call destroys it on the way.
fn check_values(body: &Body, clobbers: impl Fn(Op) -> Mask) -> Verdict {
    let liveness = Liveness::of(body);
    if let Some(index) = liveness.live_in[0].ones().find(|&index| index >= 64) {
        return Err(format!("v{index} may be read before it is set"));
    }
    for &id in body.order.iter().filter(|_| body.form == Form::Allocated) {
        let mut live = liveness.live_out(&body.blocks[id]);
        for inst in body.blocks[id].insts.iter().rev() {
            let mut kept = live.ones().map(|r| Reg(r as u32)).filter(|r| !inst.defs.contains(r));
            if let Some(lost) = kept.find(|register| register.bit() & clobbers(inst.op) != 0) {
                return Err(format!("in b{id}, `{inst}` destroys {lost}, which is still needed"));
            }
            step_back(&mut live, inst);
        }
    }
    Ok(())
}
