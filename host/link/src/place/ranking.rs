//! Lists the code and the constants that may leave SRAM, from the hottest down.
//!
//! Code goes by blocks, since the optimiser inlines set-up code and hot loops into one function.
//! What lies just before and after a hot loop is warmed by it: a timer is read there, and in DRAM
//! those few instructions would take as long as thousands of the loop's.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::{Area, Placement, can_split, has_assembly};
use crate::{
    flow,
    heat::{Heat, REPEATED, raise},
    image::{COLD_SECTION, Image, TEXT_SECTION},
    ir::{Base, Block, BlockId, Body, FunctionId, Inst, Op, Operand},
    program::{self, Program},
};

/// Longer blocks are cut, so that one can stay in part.
const MOST_INSTRUCTIONS: usize = 24;
/// About what an instruction takes.
const INSTRUCTION_BYTES: u32 = 3;
/// Warmth halves with each stretch of this many bytes.
const HALVING_BYTES: f32 = 96.0;
/// A bigger constant is unlikely to be read throughout as often as its hottest load runs.
const DENSE_BYTES: f32 = 1024.0;
/// A constant this small takes less room beside its code than its address in DRAM would.
const LITERAL_BYTES: u32 = 8;

#[derive(Clone, Copy)]
pub enum Thing {
    Block(FunctionId, BlockId),
    /// All the live blocks of a function that must stay whole.
    Function(FunctionId),
    Constant(usize),
}

pub struct Part {
    pub thing: Thing,
    /// A guess, for code.
    pub bytes: u32,
    /// How often it is itself run or read.
    pub heat: f32,
    /// Its claim to SRAM.
    pub rank: f32,
}

/// Cuts each long block where no flags are live. The pieces follow one another at no cost.
pub fn cut_long_blocks(program: &mut Program) {
    for body in program.functions.iter_mut().filter_map(|function| function.body_mut()) {
        for id in std::mem::take(&mut body.order) {
            let rest = cut(body, id);
            body.order.extend([id].into_iter().chain(rest));
        }
    }
}

/// Returns the new blocks that follow `id`.
fn cut(body: &mut Body, id: BlockId) -> Vec<BlockId> {
    let insts = std::mem::take(&mut body.blocks[id].insts);
    let successors = std::mem::take(&mut body.blocks[id].successors);
    let (count, flags_are_live) = (insts.len(), flow::flags_live_after(&insts));
    let (mut current, mut added) = (id, Vec::new());
    for (index, inst) in insts.into_iter().enumerate() {
        let origin = inst.origin;
        body.blocks[current].insts.push(inst);
        let is_full = body.blocks[current].insts.len() >= MOST_INSTRUCTIONS;
        if is_full && !flags_are_live[index] && count - index > MOST_INSTRUCTIONS / 2 {
            let next = body.blocks.len();
            body.blocks[current].insts.push(Inst::new(Op::Jump, &[], &[], origin));
            body.blocks[current].successors = vec![next];
            body.blocks.push(Block::default());
            added.push(next);
            current = next;
        }
    }
    body.blocks[current].successors = successors;
    added
}

/// The parts that `placement` has in SRAM and that may leave it, by falling rank.
pub fn rank(image: &Image, program: &Program, placement: &Placement, heat: &Heat) -> Vec<Part> {
    let graph = Graph::new(program, placement, heat);
    let warmth = graph.spread();
    let mut of_users = vec![0.0; image.constants.len()];
    let mut parts: Vec<Part> = Vec::new();
    let mut whole = BTreeMap::new();
    for (node, rank) in graph.nodes.iter().zip(warmth) {
        constants(&node.block.insts).for_each(|index| _ = raise(&mut of_users[index], rank));
        let (id, function) = (node.function, &program.functions[node.function]);
        let section = image.section_name_at(function.span.start);
        if !matches!(section, Some(TEXT_SECTION | COLD_SECTION))
            || program.vectors.contains(&Some(id))
            || has_assembly(node.block)
        {
            continue;
        }
        let (bytes, heat) = (node.bytes(), node.heat);
        let is_whole =
            whole.entry(id).or_insert_with(|| (!can_split(function)).then_some(parts.len()));
        match is_whole.map(|index| parts.get_mut(index)) {
            None => parts.push(Part { thing: Thing::Block(id, node.id), bytes, heat, rank }),
            Some(None) => parts.push(Part { thing: Thing::Function(id), bytes, heat, rank }),
            Some(Some(part)) => {
                (part.bytes, part.heat, part.rank) =
                    (part.bytes + bytes, part.heat.max(heat), part.rank.max(rank));
            }
        }
    }

    // Assembly takes the address of data as short.
    let routines = program.functions.iter().filter_map(|function| function.routine());
    let pinned: BTreeSet<_> = routines
        .chain(program.pieces.values())
        .flat_map(|it| &it.symbols)
        .filter_map(constant)
        .collect();
    for (index, constant) in image.constants.iter().enumerate() {
        let (bytes, heat) = (constant.size, heat.constants[index]);
        // What a loop reads shares the warmth of the code that takes its address.
        let is_warmed = bytes <= LITERAL_BYTES || heat >= REPEATED;
        let warmth = if is_warmed { heat.max(of_users[index]) } else { heat };
        let rank = (warmth / (bytes as f32 / DENSE_BYTES).max(1.0)).max(heat.min(REPEATED));
        if placement.constants[index] == Area::Sram && !pinned.contains(&index) {
            parts.push(Part { thing: Thing::Constant(index), bytes, heat, rank });
        }
    }
    // Equals keep their order, and so stay side by side.
    parts.sort_by(|a, b| b.rank.total_cmp(&a.rank));
    parts
}

fn constant(operand: &Operand) -> Option<usize> {
    if let Operand::Address(Base::Constant(index), _) = *operand { Some(index) } else { None }
}

fn constants(insts: &[Inst]) -> impl Iterator<Item = usize> {
    insts.iter().flat_map(|inst| &inst.args).filter_map(constant)
}

/// A block in SRAM.
struct Node<'a> {
    function: FunctionId,
    id: BlockId,
    block: &'a Block,
    heat: f32,
    /// The nodes that may run just before or after it, each with the share of its warmth they get.
    neighbours: Vec<(usize, f32)>,
}

impl Node<'_> {
    fn bytes(&self) -> u32 {
        let is_code = |inst: &&Inst| !matches!(inst.op, Op::Jump | Op::Enter(_) | Op::Fence);
        self.block.insts.iter().filter(is_code).count() as u32 * INSTRUCTION_BYTES
    }
}

struct Graph<'a> {
    nodes: Vec<Node<'a>>,
}

impl<'a> Graph<'a> {
    fn new(program: &'a Program, placement: &Placement, heat: &Heat) -> Self {
        let (mut nodes, mut index_of) = (Vec::new(), BTreeMap::new());
        // Each function's entry and exits.
        let mut ends = vec![Vec::new(); program.functions.len()];
        for function in program.reachable() {
            let Some(body) = program.functions[function].body() else { continue };
            for &id in body.order.iter().filter(|&&id| placement.blocks[function][id] == Area::Sram)
            {
                let block = &body.blocks[id];
                if id == 0 || block.successors.is_empty() {
                    ends[function].push(nodes.len());
                }
                index_of.insert((function, id), nodes.len());
                nodes.push(Node {
                    function,
                    id,
                    block,
                    heat: heat.of_block(block),
                    neighbours: Vec::new(),
                });
            }
        }
        let mut callers = vec![Vec::new(); program.functions.len()];
        for at in 0..nodes.len() {
            let Node { function, block, .. } = nodes[at];
            for &next in block.successors.iter().filter_map(|&id| index_of.get(&(function, id))) {
                nodes[at].neighbours.push((next, 1.0));
                nodes[next].neighbours.push((at, 1.0));
            }
            for callee in block.insts.iter().filter_map(|inst| program::callee(inst.op)) {
                nodes[at].neighbours.extend(ends[callee].iter().map(|&end| (end, 1.0)));
                callers[callee].push(at);
            }
        }
        for (ends, callers) in ends.iter().zip(&callers) {
            // A helper that is hot because many call it warms none of them much.
            let share = 1.0 / callers.len() as f32;
            for &end in ends {
                nodes[end].neighbours.extend(callers.iter().map(|&caller| (caller, share)));
            }
        }
        Self { nodes }
    }

    /// Each node's own heat, or the most warmth that reaches it. What never runs gets none.
    fn spread(&self) -> Vec<f32> {
        let mut warmth: Vec<f32> = self.nodes.iter().map(|node| node.heat).collect();
        // Floats that are not negative have the order of their bits.
        let mut pending: BinaryHeap<(u32, usize)> =
            warmth.iter().map(|it| it.to_bits()).zip(0..).collect();
        while let Some((bits, at)) = pending.pop() {
            if bits != warmth[at].to_bits() {
                continue;
            }
            for &(next, share) in &self.nodes[at].neighbours {
                let distance = self.nodes[next].bytes() + INSTRUCTION_BYTES;
                let passed = warmth[at] * share * (-(distance as f32) / HALVING_BYTES).exp2();
                if self.nodes[next].heat > 0.0 && raise(&mut warmth[next], passed) {
                    pending.push((passed.to_bits(), next));
                }
            }
        }
        warmth
    }
}
