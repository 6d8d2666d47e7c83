//! Finds where each jump through a register may go.
//!
//! Such a jump is a `switch`, a computed `goto` or a tail call, and RV32 spells all three alike.
//! An entry of a jump table never leaves its function, so only a value that flows from the table
//! can be one. Any value can be a label whose address the program takes, or a function.

use std::collections::{BTreeMap, BTreeSet};

use eshmem_isa::{Condition, Control};

use super::{
    provenance::{Kind, Provenance, Value, table_bit},
    tables::JumpTable,
};
use crate::{
    image::{Image, Object},
    ir::{Base, Block, BlockId, Body, Call, Callee, FunctionId, Inst, Op, Operand},
};

pub const LABEL_ARITHMETIC: &str = "it jumps to a label plus an offset that cannot be followed; add \
    the offset straight from a `static const int` array, or keep a table of the labels themselves";

/// The places in a function that a jump through a register can reach.
pub struct Labels<'a> {
    pub tables: &'a [JumpTable],
    /// Those whose address the program takes.
    pub taken: BTreeSet<u32>,
}

impl Labels<'_> {
    pub fn all(&self) -> BTreeSet<u32> {
        self.tables.iter().flat_map(|table| &table.labels).chain(&self.taken).copied().collect()
    }
}

#[derive(Default)]
pub struct Jumps {
    /// The blocks whose jump may also leave the function.
    pub unproved: Vec<BlockId>,
    /// The words of data that hold one label less another, and those two labels.
    pub differences: BTreeMap<u32, (u32, u32)>,
}

/// Gives each jump through a register its successors.
pub fn resolve(
    body: &mut Body,
    image: &Image,
    span: &std::ops::Range<u32>,
    labels: &Labels,
) -> Result<Jumps, String> {
    let mut jumps = Jumps::default();
    if body.insts().all(|inst| inst.op != Op::JumpTable) {
        return Ok(jumps);
    }
    let blocks: BTreeMap<u32, BlockId> =
        body.blocks.iter().enumerate().filter_map(|(id, block)| Some((block.label?, id))).collect();
    let successors = |value: Value| {
        let tables = labels.tables.iter().enumerate();
        let tables = tables.filter(|&(index, _)| value.tables & table_bit(index) != 0);
        let taken = labels.taken.iter().filter(|_| value.kind != Kind::Switch);
        let all = tables.flat_map(|(_, table)| &table.labels).chain(taken);
        let all: BTreeSet<BlockId> = all.filter_map(|label| blocks.get(label).copied()).collect();
        all.into_iter().collect()
    };
    let mut flow = Provenance { image, span: span.clone(), tables: labels.tables, spilled: 0 };
    let states = flow.solve(body, successors);

    let mut arithmetic = Arithmetic::default();
    let mut has_goto = false;
    for (id, (block, state)) in body.blocks.iter().zip(states).enumerate() {
        let Some(mut state) = state else { continue };
        for inst in &block.insts {
            let [a, b] = [0, 1].map(|index| flow.argument(&state, inst, index).kind);
            arithmetic.note(inst, a, b);
            if inst.op == Op::JumpTable && a != Kind::Switch {
                has_goto = true;
                arithmetic.is_opaque |= a == Kind::Sum && !labels.taken.is_empty();
                jumps.unproved.extend((!flow.is_inner_label(a)).then_some(id));
            }
            flow.step(&mut state, inst);
        }
    }
    if has_goto {
        jumps.differences = arithmetic.differences(image, span).ok_or(LABEL_ARITHMETIC)?;
    }
    Ok(jumps)
}

/// What a function adds to its labels. The assembler has turned `&&b - &&a` in data into a plain
/// number of RV32 bytes, so only its use shows that it must be worked out again.
#[derive(Default)]
struct Arithmetic {
    /// The arrays of offsets, each with the label to which they are added.
    offsets: BTreeSet<(Object, u32)>,
    /// The constants that are read as records, whose other fields need not be offsets.
    records: BTreeSet<Object>,
    is_opaque: bool,
}

impl Arithmetic {
    fn note(&mut self, inst: &Inst, a: Kind, b: Kind) {
        use Kind::*;
        match (inst.op, a, b) {
            (Op::ADD, Label(base), Element(object)) | (Op::ADD, Element(object), Label(base)) => {
                self.offsets.insert((object, base));
            }
            (Op::ADD, Zero | Distance, _) | (Op::ADD, _, Zero | Distance) => {}
            // The register holds the upper part of this address.
            (Op::ADD, ..) if matches!(inst.args[1], Operand::Address(..)) => {}
            (Op::ADD, ..) => self.is_opaque |= a.is_label() || b.is_label(),
            (Op::SUB, ..) => self.is_opaque |= a.is_label() && matches!(b, Element(_)),
            (Op::Load(..), Inside(object, is_displaced), _) if is_displaced || b != Zero => {
                self.records.insert(object);
            }
            _ => {}
        }
    }

    fn differences(
        &self,
        image: &Image,
        span: &std::ops::Range<u32>,
    ) -> Option<BTreeMap<u32, (u32, u32)>> {
        let mut differences = BTreeMap::new();
        for &(object, base) in &self.offsets {
            for (word, offset) in object.span().step_by(4).zip(image.words(object)) {
                let label = base.wrapping_add(offset);
                let is_label = (span.start..=span.end).contains(&label) && offset % 4 == 0;
                let has_other_base = differences.insert(word, (label, base)).is_some();
                if !is_label || has_other_base || self.records.contains(&object) {
                    return None;
                }
            }
        }
        (!self.is_opaque).then_some(differences)
    }
}

pub fn make_tail_call(block: &mut Block) {
    block.terminator_mut().op = Op::TailCall(Call::to(Callee::Indirect));
    block.successors.clear();
}

/// Has a jump that may be a `goto` or a tail call test its target at run time.
pub fn decide_at_run_time(body: &mut Body, function: FunctionId, id: BlockId) {
    let Inst { origin, ref args, .. } = *body.blocks[id].terminator();
    let target = args[0];
    let [second, inside, outside] = [0, 1, 2].map(|index| body.blocks.len() + index);
    let test = |condition, bound| {
        Inst::new(Op::Branch(condition), &[], &[target, Operand::Address(bound, 0)], origin)
    };
    let block = &mut body.blocks[id];
    let jump = Block {
        insts: block.insts.pop().into_iter().collect(),
        successors: std::mem::replace(&mut block.successors, vec![outside, second]),
        ..Block::default()
    };
    block.insts.push(test(Condition::Lteu, Base::Start(function)));
    let insts = vec![test(Condition::Gteu, Base::End(function))];
    let mut call = jump.clone();
    make_tail_call(&mut call);
    body.blocks.extend([
        Block { insts, successors: vec![outside, inside], ..Block::default() },
        jump,
        call,
    ]);
    let position = body.order.iter().position(|&other| other == id).expect("it has a place") + 1;
    body.order.splice(position..position, [second, inside]);
    body.order.push(outside);

    // However little code comes before a label, it must not get the function's own address.
    let entry = &mut body.blocks[0];
    if entry.insts.len() == 1 {
        entry.append([Inst::new(Op::Control(Control::Nop), &[], &[], entry.insts[0].origin)]);
    }
}
