//! Cuts a function into basic blocks, and reads its calls and jumps.

use std::collections::BTreeMap;

use eshmem_isa::Control;

use super::{
    decode::{self, Transfer},
    jumps::Labels,
};
use crate::{
    image::{Image, Referent},
    ir::{Base, Block, Body, Builder, Call, Callee, FunctionId, Inst, Op, Operand, Reg},
    program::Program,
    registers::rv32,
};

/// t0, which links the calls to sequences that LLVM's outliner has shared.
const OUTLINE_LINK: u32 = 5;

/// Instructions that run one after another, and where control goes then.
struct Step {
    insts: Vec<Inst>,
    /// Empty if the instructions end in no terminator.
    targets: Vec<u32>,
    is_last_of_block: bool,
}

/// The end of a block that control must never reach.
pub fn trap(origin: u32) -> [Inst; 2] {
    [Op::Control(Control::Unimpl), Op::Unreachable].map(|op| Inst::new(op, &[], &[], origin))
}

/// Adds to `labels` those whose address the code takes.
pub fn read(
    image: &Image,
    program: &Program,
    id: FunctionId,
    labels: &mut Labels,
) -> Result<Body, String> {
    let span = program.functions[id].span.clone();
    let mut register_count = Reg::FIRST_TEMPORARY;
    let reader = Reader { image, program, span: span.clone() };
    let mut steps = BTreeMap::new();
    let mut pc = span.start;
    while pc < span.end {
        let mut builder = Builder::new(&mut register_count);
        let (next, targets) = reader
            .step(&mut builder, pc, 0)
            .map_err(|reason| format!("{reason}, at offset {:#x}", pc - span.start))?;
        let is_last_of_block = targets.is_some();
        let targets = targets.unwrap_or_default();
        steps.insert(pc, Step { insts: builder.insts, targets, is_last_of_block });
        pc = next;
    }
    let insts = trap(span.end.saturating_sub(4)).into();
    steps.insert(span.end, Step { insts, targets: Vec::new(), is_last_of_block: true });

    for argument in steps.values().flat_map(|step| &step.insts).flat_map(|inst| &inst.args) {
        if let &Operand::Address(Base::Code(address), _) = argument
            && program.function_at(*argument).is_none()
        {
            labels.taken.insert(address);
        }
    }
    let labels = labels.all();
    let mut leaders = labels.clone();
    leaders.insert(span.start);
    for ((_, step), &next) in steps.iter().zip(steps.keys().skip(1)) {
        leaders.extend(step.targets.iter().chain(step.is_last_of_block.then_some(&next)));
    }
    if let Some(stray) = leaders.iter().find(|leader| !steps.contains_key(leader)) {
        return Err(format!("it refers to {stray:#x}, which is not one of its instructions"));
    }

    let ids: BTreeMap<u32, usize> = leaders.iter().copied().zip(1..).collect();
    let jump = |origin| Inst::new(Op::Jump, &[], &[], origin);
    let mut blocks =
        vec![Block { insts: vec![jump(span.start)], successors: vec![1], ..Block::default() }];
    let mut is_open = false;
    for (pc, step) in steps {
        if let Some(&next) = ids.get(&pc) {
            if let Some(block) = blocks.last_mut().filter(|_| is_open) {
                block.insts.push(jump(pc - 4));
                block.successors = vec![next];
            }
            blocks.push(Block { label: labels.get(&pc).copied(), ..Block::default() });
        }
        let block = blocks.last_mut().expect("the entry block exists");
        block.insts.extend(step.insts);
        block.successors = step.targets.iter().map(|target| ids[target]).collect();
        is_open = !step.is_last_of_block;
    }
    Ok(Body { order: (0..blocks.len()).collect(), blocks, register_count, ..Body::default() })
}

struct Reader<'a> {
    image: &'a Image<'a>,
    program: &'a Program,
    span: std::ops::Range<u32>,
}

/// The next address, and the block's successors if it ends here.
type Outcome = Result<(u32, Option<Vec<u32>>), String>;

impl Reader<'_> {
    /// `depth` counts the outlined sequences that are being copied in.
    fn step(&self, builder: &mut Builder, pc: u32, depth: u32) -> Outcome {
        if depth == 0 {
            builder.origin = pc;
        }
        let (next, transfer) = decode::decode(self.image, builder, pc)?;
        let mut end = |op, args: &[Operand], targets: Vec<u32>| {
            builder.emit(op, &[], args);
            Ok((next, Some(targets)))
        };
        match transfer {
            Transfer::None => Ok((next, None)),
            Transfer::Stop => end(Op::Unreachable, &[], vec![]),
            Transfer::Branch { condition, compared, target } => {
                end(Op::Branch(condition), &compared, vec![target, next])
            }
            Transfer::Indirect { link: 0, target } if target == rv32::RA.into() => {
                end(Op::Return(0), &[], vec![])
            }
            // It may yet prove to be a tail call.
            Transfer::Indirect { link: 0, target } => end(Op::JumpTable, &[target], vec![]),
            Transfer::Indirect { link: 1, target } => {
                builder.emit(Op::Call(Call::to(Callee::Indirect)), &[], &[target]);
                Ok((next, None))
            }
            // An undefined weak function.
            Transfer::Direct { target: 0, .. } => {
                builder.insts.extend(trap(builder.origin));
                Ok((next, Some(vec![])))
            }
            Transfer::Direct { link: 0, target } if self.span.contains(&target) => {
                end(Op::Jump, &[], vec![target])
            }
            Transfer::Direct { link, target } => {
                let id = self.program.starts.get(&target).copied();
                let name = id.map_or("", |id| &self.program.functions[id].name);
                if link == OUTLINE_LINK || (link == 0 && name.contains("OUTLINED_FUNCTION")) {
                    return Ok((next, self.copy_outlined(builder, target, depth)?));
                }
                // An empty last block has the address of the next function, but not its symbol.
                let relocation = self.image.relocations.get(&pc);
                let names_function = relocation.is_some_and(|r| r.referent == Referent::Function);
                match (link, id.map(|id| Call::to(Callee::Direct(id)))) {
                    (0, _) if target == self.span.end && next - pc == 4 && !names_function => {
                        end(Op::Jump, &[], vec![target])
                    }
                    (0, Some(call)) => end(Op::TailCall(call), &[], vec![]),
                    (1, Some(call)) => {
                        builder.emit(Op::Call(call), &[], &[]);
                        Ok((next, None))
                    }
                    (_, None) => Err(format!("it calls {target:#x}, where no function starts")),
                    _ => Err(format!("a call links through x{link}")),
                }
            }
            Transfer::Indirect { link, .. } => Err(format!("a call links through x{link}")),
        }
    }

    /// Undoes outlining, since a shared sequence follows no calling convention.
    fn copy_outlined(
        &self,
        builder: &mut Builder,
        mut pc: u32,
        depth: u32,
    ) -> Result<Option<Vec<u32>>, String> {
        const RETURN_THROUGH_T0: u32 = 0x0002_8067;
        while depth < 4 && self.image.word_at(pc) != Some(RETURN_THROUGH_T0) {
            match self.step(builder, pc, depth + 1)? {
                (next, None) => pc = next,
                (_, Some(targets)) if targets.is_empty() => return Ok(Some(targets)),
                _ => return Err("a helper called through t0 has a branch".into()),
            }
        }
        if depth < 4 { Ok(None) } else { Err("helpers called through t0 nest too deeply".into()) }
    }
}
