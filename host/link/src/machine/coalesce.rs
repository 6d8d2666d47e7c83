//! Merges virtual registers that are copied to one another, busiest copies first.

use super::{
    Context,
    interference::{self, Node},
};
use crate::{
    flow::{Loops, UnionFind},
    ir::{Body, Reg},
};

pub fn coalesce(body: &mut Body, context: &Context) {
    let loops = Loops::of(body);
    let mut copies = Vec::new();
    for (id, block) in body.blocks.iter().enumerate() {
        let virtual_copy = |&(to, from): &(Reg, Reg)| !to.is_physical() && !from.is_physical();
        let found = block.insts.iter().filter_map(|inst| inst.as_copy().filter(virtual_copy));
        copies.extend(found.map(|copy| (loops.depth[id], copy)));
    }
    copies.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));

    let nodes = interference::build(body, context);
    let mut graph = Graph { nodes, sets: UnionFind::new(body.register_count) };
    for (_, (to, from)) in copies {
        let (a, b) = (graph.sets.find(to.0), graph.sets.find(from.0));
        if a == b || graph.interfere(a, b) {
            continue;
        }
        // Two words of doublewords merge only along with their partners.
        if let (Some((x, a_is_low)), Some((y, b_is_low))) = (graph.partner(a), graph.partner(b)) {
            if a_is_low != b_is_low || graph.interfere(x, y) {
                continue;
            }
            graph.merge(x, y);
        }
        graph.merge(a, b);
    }

    for block in &mut body.blocks {
        block
            .insts
            .iter_mut()
            .for_each(|inst| inst.rename(|register| Reg(graph.sets.find(register.0))));
        block.insts.retain(|inst| inst.as_copy().is_none_or(|(to, from)| to != from));
    }
}

struct Graph {
    nodes: Vec<Node>,
    sets: UnionFind,
}

impl Graph {
    fn partner(&mut self, node: u32) -> Option<(u32, bool)> {
        self.nodes[node as usize].partner.map(|(partner, is_low)| (self.sets.find(partner), is_low))
    }

    /// The one with fewer neighbours comes first.
    fn by_size(&self, a: u32, b: u32) -> (u32, u32) {
        let size = |node: u32| self.nodes[node as usize].neighbours.len();
        if size(a) < size(b) { (a, b) } else { (b, a) }
    }

    fn interfere(&mut self, a: u32, b: u32) -> bool {
        let (small, big) = self.by_size(a, b);
        self.partner(a).is_some_and(|(partner, _)| partner == b)
            || self.nodes[small as usize]
                .neighbours
                .iter()
                .any(|&other| self.sets.find(other) == big)
    }

    fn merge(&mut self, a: u32, b: u32) {
        if a != b {
            let (small, big) = self.by_size(a, b);
            let absorbed = std::mem::take(&mut self.nodes[small as usize]);
            let kept = &mut self.nodes[big as usize];
            kept.neighbours.extend(absorbed.neighbours);
            kept.partner = kept.partner.or(absorbed.partner);
            self.sets.union(big, small);
        }
    }
}
