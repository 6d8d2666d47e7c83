//! Facts about a body's control flow: order, liveness and loops.

use fixedbitset::FixedBitSet;

use crate::ir::{Block, BlockId, Body, Inst, Op};

/// The reachable blocks, each before its successors except along back edges.
pub fn reverse_postorder(body: &Body) -> Vec<BlockId> {
    let mut order = postorder(body.blocks.len(), [0], |id| body.blocks[id].successors.clone());
    order.reverse();
    order
}

/// The nodes that `roots` reach, each after its successors except in cycles.
pub fn postorder(
    count: usize,
    roots: impl IntoIterator<Item = usize>,
    mut successors: impl FnMut(usize) -> Vec<usize>,
) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; count], Vec::new());
    let mut stack = vec![(None, roots.into_iter().collect::<Vec<_>>().into_iter())];
    while let Some((node, rest)) = stack.last_mut() {
        match rest.next() {
            Some(next) if std::mem::replace(&mut seen[next], true) => {}
            Some(next) => stack.push((Some(next), successors(next).into_iter())),
            None => {
                order.extend(*node);
                stack.pop();
            }
        }
    }
    order
}

/// The groups of nodes that all reach one another, each before those that it leads to. `order` is the
/// [`postorder`] of the nodes. This is Kosaraju's algorithm.
pub fn components(
    count: usize,
    order: &[usize],
    successors: impl Fn(usize) -> Vec<usize>,
) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); count];
    for &node in order {
        successors(node).into_iter().for_each(|next| predecessors[next].push(node));
    }
    let (mut is_grouped, mut groups) = (vec![false; count], Vec::new());
    for &first in order.iter().rev() {
        let (mut group, mut pending) = (Vec::new(), vec![first]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_grouped[node], true) {
                group.push(node);
                pending.extend(&predecessors[node]);
            }
        }
        groups.extend(Some(group).filter(|group| !group.is_empty()));
    }
    groups
}

pub fn predecessors(body: &Body) -> Vec<Vec<BlockId>> {
    let mut predecessors = vec![Vec::new(); body.blocks.len()];
    for (id, block) in body.blocks.iter().enumerate() {
        block.successors.iter().for_each(|&next| predecessors[next].push(id));
    }
    predecessors
}

/// Empties the blocks that control cannot reach, and takes them out of the order.
pub fn remove_unreachable(body: &mut Body) {
    let mut reached = vec![false; body.blocks.len()];
    reverse_postorder(body).into_iter().for_each(|id| reached[id] = true);
    body.order.retain(|&id| reached[id]);
    for (block, _) in body.blocks.iter_mut().zip(reached).filter(|(_, reached)| !reached) {
        *block = Block::default();
    }
}

/// For each block, whether the function can still return from there.
pub fn reaches_exit(body: &Body) -> Vec<bool> {
    let predecessors = predecessors(body);
    let is_exit =
        |&id: &BlockId| matches!(body.blocks[id].terminator().op, Op::Return(_) | Op::TailCall(_));
    let exits = body.order.iter().copied().filter(is_exit);
    let mut reaches = vec![false; body.blocks.len()];
    for id in postorder(body.blocks.len(), exits, |id| predecessors[id].clone()) {
        reaches[id] = true;
    }
    reaches
}

/// The registers whose values are still needed at each block's start.
pub struct Liveness {
    pub live_in: Vec<FixedBitSet>,
}

impl Liveness {
    pub fn of(body: &Body) -> Self {
        let empty = FixedBitSet::with_capacity(body.register_count as usize);
        let mut liveness = Self { live_in: vec![empty; body.blocks.len()] };
        let order = reverse_postorder(body);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in order.iter().rev() {
                let mut live = liveness.live_out(&body.blocks[id]);
                body.blocks[id].insts.iter().rev().for_each(|inst| step_back(&mut live, inst));
                changed |= live != liveness.live_in[id];
                liveness.live_in[id] = live;
            }
        }
        liveness
    }

    pub fn live_out(&self, block: &Block) -> FixedBitSet {
        let mut live = FixedBitSet::with_capacity(self.live_in[0].len());
        block.successors.iter().for_each(|&next| live.union_with(&self.live_in[next]));
        live
    }
}

/// Turns what is live after `inst` into what is live before it.
pub fn step_back(live: &mut FixedBitSet, inst: &Inst) {
    inst.defs.iter().for_each(|register| live.remove(register.index()));
    inst.uses().for_each(|register| live.insert(register.index()));
}

/// For each instruction of a selected block, whether the flags are needed after it.
pub fn flags_live_after(insts: &[Inst]) -> Vec<bool> {
    let mut live = false;
    let mut after = vec![false; insts.len()];
    for (inst, after) in insts.iter().zip(&mut after).rev() {
        *after = live;
        live = inst.op.reads_flags() || (live && !inst.op.sets_flags());
    }
    after
}

pub struct Loop {
    pub header: BlockId,
    pub blocks: Vec<BlockId>,
    /// The only way in, if that block leads nowhere else.
    pub preheader: Option<BlockId>,
}

/// The loops that have one entry.
pub struct Loops {
    /// Outer loops come before those inside them.
    pub loops: Vec<Loop>,
    /// How many loops each block is in.
    pub depth: Vec<u32>,
}

impl Loops {
    pub fn of(body: &Body) -> Self {
        let (order, predecessors) = (reverse_postorder(body), predecessors(body));
        let mut rank = vec![usize::MAX; body.blocks.len()];
        order.iter().enumerate().for_each(|(position, &id)| rank[id] = position);
        let mut found = Self { loops: Vec::new(), depth: vec![0; body.blocks.len()] };
        for &header in &order {
            let (latches, entries): (Vec<_>, Vec<_>) =
                predecessors[header].iter().partition(|&&from| rank[from] >= rank[header]);
            if latches.is_empty() {
                continue;
            }
            let inside = |id: BlockId| if id == header { vec![] } else { predecessors[id].clone() };
            let blocks = postorder(body.blocks.len(), latches, inside);
            // Reaching the entry backwards shows a way in that avoids the header.
            if blocks.contains(&0) {
                continue;
            }
            blocks.iter().for_each(|&id| found.depth[id] += 1);
            let preheader = match entries[..] {
                [only] if body.blocks[only].terminator().op == Op::Jump => Some(only),
                _ => None,
            };
            found.loops.push(Loop { header, blocks, preheader });
        }
        found
    }

    pub fn is_innermost(&self, found: &Loop) -> bool {
        found.blocks.iter().all(|&id| self.depth[id] == self.depth[found.header])
    }

    /// A guess at how often a block runs for each call.
    pub fn frequency(&self, block: BlockId) -> u64 {
        8u64.pow(self.depth[block].min(6))
    }
}

/// Sets of numbers that can be merged.
#[derive(Default)]
pub struct UnionFind(Vec<u32>);

impl UnionFind {
    pub fn new(count: u32) -> Self {
        Self((0..count).collect())
    }

    pub fn add(&mut self) -> u32 {
        self.0.push(self.0.len() as u32);
        self.0.len() as u32 - 1
    }

    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Merges the set of `other` into that of `kept`.
    pub fn union(&mut self, kept: u32, other: u32) {
        let (kept, other) = (self.find(kept), self.find(other));
        self.0[other as usize] = kept;
    }
}
