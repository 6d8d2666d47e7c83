//! Improves a colouring by trial: a value takes a better register if it, and the values that it
//! pushes out, then cost less in all.
//!
//! An instruction is short only if all of its registers are low, which colouring one value at a
//! time cannot foresee.

use super::{allocate::can_be_short, interference::Node};
use crate::{
    flow::Loops,
    ir::{Body, Reg},
    registers::{CALLER_SAVED, LOW, Mask, members},
};

/// More rounds than this find next to nothing.
const ROUNDS: usize = 3;
/// How many values one trial may push out.
const MOST_EVICTED: usize = 8;
/// A bound on the work for one function, in neighbours and instructions looked at.
const MOST_WORK: usize = 2_000_000;

/// An instruction whose cost depends on the colours.
struct Site {
    registers: Vec<Reg>,
    /// For a copy, what is saved besides its bytes if both sides are one register.
    copy_cost: Option<u64>,
}

struct Search<'a> {
    nodes: &'a [Node],
    sites: Vec<Site>,
    sites_of: Vec<Vec<usize>>,
    colours: &'a mut [Reg],
    /// The registers that the function changes anyway.
    used: Mask,
    work: usize,
}

/// `colours` holds each register's real one, by its number.
pub fn improve(body: &Body, loops: &Loops, nodes: &[Node], colours: &mut [Reg], used: Mask) {
    let (mut sites, mut sites_of) = (Vec::new(), vec![Vec::new(); nodes.len()]);
    for (id, block) in body.blocks.iter().enumerate() {
        for inst in block.insts.iter().filter(|i| i.as_copy().is_some() || can_be_short(i)) {
            let mut registers: Vec<Reg> = inst.registers().collect();
            registers.sort_unstable();
            registers.dedup();
            registers.iter().for_each(|register| sites_of[register.index()].push(sites.len()));
            sites.push(Site { registers, copy_cost: inst.as_copy().map(|_| loops.frequency(id)) });
        }
    }
    let mut search = Search { nodes, sites, sites_of, colours, used, work: 0 };
    for _ in 0..ROUNDS {
        let improved = (64..nodes.len()).filter(|&value| search.improve(value)).count();
        if improved == 0 {
            break;
        }
    }
}

impl Search<'_> {
    fn cost(&mut self, value: usize) -> u64 {
        self.work += self.sites_of[value].len();
        let cost = |site: &Site| {
            let mask =
                site.registers.iter().fold(0, |mask, r| mask | self.colours[r.index()].bit());
            let bytes = if mask & !LOW == 0 { 2 } else { 4 };
            match site.copy_cost {
                Some(_) if mask.count_ones() == 1 => 0,
                extra => bytes + extra.unwrap_or(0),
            }
        };
        self.sites_of[value].iter().map(|&site| cost(&self.sites[site])).sum()
    }

    /// Gives `value` another colour, and returns what that saves.
    fn paint(&mut self, value: usize, colour: Reg) -> i64 {
        let before = self.cost(value);
        self.colours[value] = colour;
        before as i64 - self.cost(value) as i64
    }

    /// The low registers, and those that the value is copied to or from.
    fn promising(&self, value: usize) -> Mask {
        let copies = self.sites_of[value].iter().map(|&site| &self.sites[site]);
        let copied =
            copies.filter(|site| site.copy_cost.is_some()).flat_map(|site| &site.registers);
        let mask = copied.fold(LOW, |mask, register| mask | self.colours[register.index()].bit());
        mask & (CALLER_SAVED | self.used) & !self.nodes[value].forbidden
    }

    fn improve(&mut self, value: usize) -> bool {
        if self.sites_of[value].is_empty() || self.nodes[value].partner.is_some() {
            return false;
        }
        let old = self.colours[value];
        for colour in members(self.promising(value) & !old.bit()).map(Reg) {
            if self.work > MOST_WORK {
                break;
            }
            let (mut undo, gain) = (vec![(value, old)], self.paint(value, colour));
            if gain > 0 && self.evict(value, gain, &mut undo) {
                undo.iter().for_each(|&(moved, _)| self.used |= self.colours[moved].bit());
                return true;
            }
            undo.into_iter().for_each(|(moved, colour)| self.colours[moved] = colour);
        }
        false
    }

    /// Moves the neighbours that have the colour of `value`, if that costs less than `gain`.
    fn evict(&mut self, value: usize, mut gain: i64, undo: &mut Vec<(usize, Reg)>) -> bool {
        let (nodes, colour) = (self.nodes, self.colours[value]);
        self.work += nodes[value].neighbours.len();
        for other in nodes[value].neighbours.iter().map(|&other| other as usize) {
            let node = &nodes[other];
            if self.colours[other] != colour {
                continue;
            }
            if node.partner.is_some() || undo.len() > MOST_EVICTED {
                return false;
            }
            undo.push((other, colour));
            self.work += node.neighbours.len();
            let taken = (node.neighbours.iter())
                .fold(node.forbidden, |mask, &next| mask | self.colours[next as usize].bit());
            let spare = members(self.used & !LOW & !taken).last();
            let choices = members(self.promising(other) & !taken).chain(spare).map(Reg);
            let mut total = 0;
            let tried = choices.map(|choice| {
                total += self.paint(other, choice);
                (total, std::cmp::Reverse(choice))
            });
            let Some((saved, std::cmp::Reverse(best))) = tried.max() else { return false };
            self.colours[other] = best;
            gain += saved;
            if gain <= 0 {
                return false;
            }
        }
        true
    }
}
