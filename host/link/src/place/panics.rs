//! Finds the code and the constants that only a panic needs.
//!
//! The runtime tells which functions begin a panic, by their section. A block is doomed if every
//! path from it soon comes to one, with no loop on the way and no call of a function that has one:
//! so work that merely comes before a panic keeps its speed. What the program can reach without
//! entering a doomed block is live, and all the rest serves panics alone.

use std::collections::BTreeSet;

use super::{Area, Placement, can_split, has_assembly};
use crate::{
    builtins::Builtin,
    flow,
    image::{COLD_SECTION, Image, PANIC_SECTION},
    ir::{Base, Block, BlockId, Body, FunctionId, Inst, Op, Operand},
    program::{self, Code, Program},
    registers::LOW,
};

/// What becomes of a core that enters a block or a function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Lives,
    /// It reaches unreachable code, whose trap is shorter than any jump to DRAM.
    Traps,
    /// It never returns, and panics on some path.
    MayPanic,
    Panics,
}

impl Fate {
    fn is_doomed(self) -> bool {
        matches!(self, Self::MayPanic | Self::Panics)
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Lives, _) | (_, Self::Lives) => Self::Lives,
            _ if self == other => self,
            _ => Self::MayPanic,
        }
    }
}

/// Moves what only a panic needs to [`Area::Panic`].
pub fn set_apart(image: &Image, program: &mut Program, placement: &mut Placement) {
    let order = program.reachable();
    let fates = Fates::of(image, program, &order);
    let Live { blocks: live, constants, pointed_to, .. } = Live::find(image, program, &fates);

    for (area, _) in placement.constants.iter_mut().zip(constants).filter(|(_, is_live)| !is_live) {
        *area = Area::Panic;
    }
    for id in order {
        let Some(body) = program.functions[id].body() else {
            if live[id].is_empty() && prepare_builtin(program, placement, id) {
                placement.blocks[id] = vec![Area::Panic];
            }
            continue;
        };
        for (block, area) in placement.blocks[id].iter_mut().enumerate() {
            if !live[id].contains(&block) {
                *area = Area::Panic;
            }
        }
        let is_certain = fates.blocks[id][0] == Fate::Panics && live[id].is_empty();
        // The stack may move, so nothing can be passed on it.
        if is_certain
            && (lies_in(image, program, id, PANIC_SECTION) || !may_use_callers_frame(body))
        {
            placement.announcers.insert(id);
        }
    }
    placement.pointed_to.retain(|id| pointed_to.contains(id));
}

fn lies_in(image: &Image, program: &Program, id: FunctionId, section: &str) -> bool {
    image.section_name_at(program.functions[id].span.start) == Some(section)
}

fn may_use_callers_frame(body: &Body) -> bool {
    let mut offsets = body.insts().filter_map(|inst| inst.frame_offset());
    body.frame.is_pinned
        || body.frame.is_dynamic
        || offsets.any(|offset| offset >= body.frame.size)
        || body.insts().any(|inst| matches!(inst.op, Op::TailCall(_)))
}

/// Whether a routine is a builtin that can run from DRAM, once it has its plain form.
fn prepare_builtin(program: &mut Program, placement: &Placement, id: FunctionId) -> bool {
    let (Some(builtin), Some(routine)) = (Builtin::ALL.get(id), program.functions[id].routine())
    else {
        return false;
    };
    // One builtin reaches another by a branch, and a fast form may take its own address as short.
    let plain = builtin.routine(false).expect("a builtin's text is sound");
    let can_move = plain.clobbers & !routine.clobbers == 0
        && routine.builtin.is_none_or(|inner| placement.of_function(inner.id()) == Area::Panic);
    if can_move {
        program.functions[id].code = Code::Routine(plain);
    }
    can_move
}

struct Fates {
    /// For each function, that of each block. A routine counts as one block.
    blocks: Vec<Vec<Fate>>,
    /// For each function, whether it has no loop and calls none that has. Builtins count as such.
    is_brief: Vec<bool>,
}

impl Fates {
    /// In `order`, callees come first.
    fn of(image: &Image, program: &Program, order: &[FunctionId]) -> Self {
        let count = program.functions.len();
        let mut fates = Self {
            blocks: vec![vec![Fate::Lives]; count],
            is_brief: (0..count).map(|id| id < Builtin::ALL.len()).collect(),
        };
        let bodies = || order.iter().filter_map(|&id| Some((id, program.functions[id].body()?)));
        let (told, others): (Vec<_>, Vec<_>) =
            bodies().partition(|&(id, _)| lies_in(image, program, id, PANIC_SECTION));
        for (id, body) in told {
            fates.blocks[id] = vec![Fate::Panics; body.blocks.len()];
        }
        // Formatting can panic, so the calls have cycles, and one pass may meet a caller too soon.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(id, body) in &others {
                let before = (fates.blocks[id][0], fates.is_brief[id]);
                fates.learn(id, body, lies_in(image, program, id, COLD_SECTION));
                changed |= before != (fates.blocks[id][0], fates.is_brief[id]);
            }
        }
        fates
    }

    fn learn(&mut self, id: FunctionId, body: &Body, is_cold: bool) {
        let mut blocks = vec![None; body.blocks.len()];
        let (mut is_brief, mut may_leave, mut may_panic) = (true, false, false);
        for at in flow::reverse_postorder(body).into_iter().rev() {
            let block = &body.blocks[at];
            let by_calls = self.by_calls(block);
            let leaves = matches!(block.terminator().op, Op::Return(_) | Op::TailCall(_));
            is_brief &= by_calls != Some(Fate::Lives)
                && block.successors.iter().all(|&next| blocks[next].is_some());
            may_leave |= by_calls.map_or(leaves, |fate| fate == Fate::Lives);
            may_panic |= by_calls.is_some_and(Fate::is_doomed);
            // A successor with no fate yet closes a loop.
            let onward = block.successors.iter().map(|&next| blocks[next].unwrap_or(Fate::Lives));
            let at_end = if leaves { Fate::Lives } else { Fate::Traps };
            blocks[at] = by_calls.or(onward.reduce(Fate::or)).or(Some(at_end));
        }
        // The compiler has said that the loops of a cold function are not the program's work.
        let in_loops =
            if is_cold && may_panic && !may_leave { Fate::MayPanic } else { Fate::Lives };
        let fate = |fate: Option<Fate>| fate.filter(|&it| it != Fate::Lives).unwrap_or(in_loops);
        self.blocks[id] = blocks.into_iter().map(fate).collect();
        self.is_brief[id] = is_brief;
    }

    /// The block's fate, if one of its calls decides it, or assembly does.
    fn by_calls(&self, block: &Block) -> Option<Fate> {
        if has_assembly(block) {
            return Some(Fate::Lives);
        }
        block.insts.iter().find_map(|inst| match program::callee(inst.op) {
            Some(id) if self.blocks[id][0].is_doomed() => Some(self.blocks[id][0]),
            Some(id) => (!self.is_brief[id]).then_some(Fate::Lives),
            None => inst.op.call().map(|_| Fate::Lives),
        })
    }
}

/// What a program uses as long as it does not panic.
struct Live<'a> {
    image: &'a Image<'a>,
    program: &'a Program,
    /// Of each function.
    blocks: Vec<BTreeSet<BlockId>>,
    constants: Vec<bool>,
    pointed_to: BTreeSet<FunctionId>,
    /// What has yet to be followed.
    functions: Vec<FunctionId>,
    addresses: Vec<Operand>,
}

impl<'a> Live<'a> {
    fn find(image: &'a Image, program: &'a Program, fates: &Fates) -> Self {
        let mut live = Self {
            image,
            program,
            blocks: vec![BTreeSet::new(); program.functions.len()],
            constants: vec![false; image.constants.len()],
            pointed_to: BTreeSet::new(),
            functions: Vec::new(),
            addresses: Vec::new(),
        };
        live.add_roots();
        loop {
            if let Some(address) = live.addresses.pop() {
                live.follow_address(address);
            } else if let Some(id) = live.functions.pop() {
                live.follow_function(id, &fates.blocks[id]);
            } else {
                return live;
            }
        }
    }

    fn add_roots(&mut self) {
        let Self { image, program, .. } = *self;
        // The runtime's routines stay in SRAM, and take the addresses of data as short.
        let is_routine = |&id: &FunctionId| program.functions[id].routine().is_some();
        let own = program.reachable().into_iter().filter(|&id| id >= Builtin::ALL.len());
        self.functions.extend(own.filter(is_routine).chain(program.vectors.into_iter().flatten()));

        let statics = image.data_relocations().filter(|&(at, _)| image.constant_at(at).is_none());
        let statics = statics.filter(|(at, _)| !program.table_entries.contains_key(at));
        self.addresses.extend(statics.map(|(_, relocation)| relocation.target));
        self.addresses.extend(program.pieces.values().flat_map(|piece| &piece.symbols));
        let labels = image.differences.values().flat_map(|&(label, base)| [label, base]);
        self.addresses.extend(labels.map(|label| Operand::Address(Base::Code(label), 0)));
        // The host may reach these by name.
        let exported = image.symbols.iter().filter(|symbol| symbol.is_global && symbol.size > 0);
        let loaded = exported.filter(|symbol| image.sections[symbol.section].memory.is_some());
        let constants = loaded.filter_map(|symbol| image.constant_at(symbol.address));
        self.addresses.extend(constants.map(|index| Operand::Address(Base::Constant(index), 0)));
    }

    fn follow_address(&mut self, address: Operand) {
        let Self { image, program, .. } = *self;
        if let Some(id) = program.function_at(address) {
            self.pointed_to.insert(id);
            self.functions.push(id);
        } else if let Operand::Address(Base::Constant(index), _) = address
            && !is_source_location(image, index)
            && !std::mem::replace(&mut self.constants[index], true)
        {
            let pointers = image.relocations.range(image.constants[index].span());
            let pointers = pointers.filter(|(at, _)| !program.table_entries.contains_key(at));
            self.addresses.extend(pointers.map(|(_, relocation)| relocation.target));
        }
    }

    fn follow_function(&mut self, id: FunctionId, fates: &[Fate]) {
        let function = &self.program.functions[id];
        let is_vector = self.program.vectors.contains(&Some(id));
        if !self.blocks[id].is_empty() || fates[0].is_doomed() && !is_vector {
            return;
        }
        let Some(body) = function.body() else {
            self.blocks[id].insert(0);
            self.functions.extend(self.program.callees(id));
            let symbols = function.routine().into_iter().flat_map(|routine| &routine.symbols);
            return self.addresses.extend(symbols);
        };
        let can_split = can_split(function);
        let predecessors = flow::predecessors(body);
        let is_live = |&next: &BlockId| {
            !can_split
                || !fates[next].is_doomed()
                || is_cheaper_in_sram(&body.blocks[next], &predecessors)
        };
        let onward = |at: BlockId| body.blocks[at].successors.iter().copied().filter(is_live);
        self.blocks[id].extend(flow::postorder(body.blocks.len(), [0], |at| onward(at).collect()));
        for inst in self.blocks[id].iter().flat_map(|&at| &body.blocks[at].insts) {
            self.functions.extend(program::callee(inst.op));
            self.addresses.extend(inst.args.iter().filter(|it| matches!(it, Operand::Address(..))));
        }
    }
}

/// Whether a doomed block only sets a register and joins others, in fewer bytes than a leap takes.
fn is_cheaper_in_sram(block: &Block, predecessors: &[Vec<BlockId>]) -> bool {
    let is_short = |inst: &Inst| {
        let is_small =
            inst.args.iter().all(|it| matches!(it, Operand::Int(0..=0xff) | Operand::Reg(_)));
        inst.op == Op::Move && is_small && inst.registers().all(|it| it.bit() & LOW != 0)
    };
    matches!(&block.insts[..], [only, last] if is_short(only) && last.op == Op::Jump)
        && predecessors[block.successors[0]].len() > 2
}

/// Whether a constant looks like a `core::panic::Location`, which live code passes on to callees in
/// case they panic. Were it something else, it would only be slow to read.
fn is_source_location(image: &Image, index: usize) -> bool {
    let constant = image.constants[index];
    let file = || {
        let name = image.data_address(image.relocations.get(&constant.address)?.target)?;
        image.bytes_at(name).get(..image.word_at(constant.address + 4)? as usize)
    };
    constant.size == 16
        && image.relocations.range(constant.span()).count() == 1
        && file().is_some_and(|file| file.ends_with(b".rs"))
}
