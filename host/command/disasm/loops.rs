//! Finds the loops of one function's machine code, and times the ways round each.
//!
//! A depth-first walk finds the edges that lead back to an instruction on its own path, which is a
//! loop's head. Without those edges the code has no cycle, so the shortest and the longest way from
//! a head round to itself follow in one sweep.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use eshmem_contract::mailbox::UNREACHABLE_TRAP;
use eshmem_emulator::timing::TAKEN_BRANCH;
use eshmem_emulator::{LoopStep, cycles_a_pass};
use eshmem_isa::{Condition, Control, Disassembled, Instruction, Register, Special};

pub struct Loop {
    /// The addresses of its first instruction and of its last. Its head may lie between.
    pub span: [u32; 2],
    /// The cycles of the shortest way round, and of the longest.
    pub cycles: [f64; 2],
    /// The same with the data in the code's bank.
    pub cycles_in_one_bank: [f64; 2],
    pub is_hardware: bool,
    /// The cycles count an inner loop at most once, and a call as its branch alone.
    pub has_inner_loops: bool,
    pub has_calls: bool,
}

/// Instructions go by their index.
#[derive(Clone, Copy)]
struct Edge {
    to: usize,
    jumps: bool,
}

/// The loops in `code`, by the address of their heads. `returns` says if a function ever does.
pub fn find(code: &[Disassembled], returns: impl FnMut(u32) -> bool) -> BTreeMap<u32, Loop> {
    if code.is_empty() {
        return BTreeMap::new();
    }
    let graph = Graph::new(code, returns);
    graph.ends.keys().map(|&head| (code[head].address, graph.describe(head))).collect()
}

struct Graph<'a> {
    code: &'a [Disassembled],
    edges: Vec<Vec<Edge>>,
    predecessors: Vec<Vec<usize>>,
    /// When the walk entered each instruction, and when it left it.
    visits: Vec<[usize; 2]>,
    /// For each head, the instructions that lead back to it.
    ends: BTreeMap<usize, Vec<usize>>,
}

impl<'a> Graph<'a> {
    fn new(code: &'a [Disassembled], returns: impl FnMut(u32) -> bool) -> Self {
        let edges = edges(code, returns);
        let (mut predecessors, mut visits) =
            (vec![Vec::new(); code.len()], vec![[0; 2]; code.len()]);
        let mut ends = BTreeMap::<_, Vec<_>>::new();
        let (mut path, mut time) = (vec![(0, edges[0].iter())], 1);
        visits[0][0] = time;
        while let Some((from, rest)) = path.last_mut() {
            time += 1;
            let Some(&Edge { to, .. }) = rest.next() else {
                visits[*from][1] = time;
                path.pop();
                continue;
            };
            predecessors[to].push(*from);
            match visits[to] {
                [0, _] => {
                    visits[to][0] = time;
                    path.push((to, edges[to].iter()));
                }
                [_, 0] => ends.entry(to).or_default().push(*from),
                _ => {}
            }
        }
        Self { code, edges, predecessors, visits, ends }
    }

    /// A loop's instructions, each after all that it leads on to.
    fn body(&self, head: usize) -> Vec<usize> {
        let [entered, left] = self.visits[head];
        let (mut body, mut pending) = (BTreeSet::from([head]), self.ends[&head].clone());
        while let Some(at) = pending.pop() {
            if (entered..left).contains(&self.visits[at][0]) && body.insert(at) {
                pending.extend(&self.predecessors[at]);
            }
        }
        let mut body = Vec::from_iter(body);
        body.sort_by_key(|&at| self.visits[at][1]);
        body
    }

    /// The way round with the least length times `sign`, by its instructions and taken branches.
    fn way(&self, head: usize, body: &[usize], sign: i64) -> Vec<LoopStep> {
        let mut best = HashMap::<usize, (i64, Edge)>::new();
        for &at in body {
            let ways = self.edges[at].iter().filter_map(|&edge| {
                let rest = if edge.to == head { 0 } else { best.get(&edge.to)?.0 };
                Some((rest + sign * i64::from(1 + TAKEN_BRANCH * u32::from(edge.jumps)), edge))
            });
            let way = ways.min_by_key(|&(length, _)| length);
            best.extend(way.map(|way| (at, way)));
        }
        let next = |at: &usize| Some(best[at].1.to).filter(|&to| to != head);
        let step = |at: usize| {
            let Disassembled { address, encoded, .. } = self.code[at];
            LoopStep { address, bits: encoded.bits, jumps: best[&at].1.jumps || self.is_call(at) }
        };
        std::iter::successors(Some(head), next).map(step).collect()
    }

    fn is_call(&self, at: usize) -> bool {
        use Instruction::{BranchAndLink, JumpAndLink};
        matches!(self.code[at].instruction, Some(BranchAndLink { .. } | JumpAndLink { .. }))
    }

    fn describe(&self, head: usize) -> Loop {
        let body = self.body(head);
        let ways = [1, -1].map(|sign| self.way(head, &body, sign));
        let time = |shares_bank| {
            let [first, second] = ways.each_ref().map(|way| cycles_a_pass(way, shares_bank));
            [first.min(second), first.max(second)]
        };
        let (first, last) =
            body.iter().fold((head, head), |(first, last), &at| (first.min(at), last.max(at)));
        let is_trap =
            |at: usize| matches!(self.code[at].instruction, Some(Instruction::Trap { .. }));
        Loop {
            span: [first, last].map(|at| self.code[at].address),
            cycles: time(false),
            cycles_in_one_bank: time(true),
            is_hardware: self.edges[last].iter().any(|it| it.to == head && !it.jumps),
            has_inner_loops: body.iter().any(|at| *at != head && self.ends.contains_key(at)),
            has_calls: body.iter().any(|&at| self.is_call(at) || is_trap(at)),
        }
    }
}

fn edges(code: &[Disassembled], mut returns: impl FnMut(u32) -> bool) -> Vec<Vec<Edge>> {
    let index = |address: u32| code.binary_search_by_key(&address, |it| it.address).ok();
    let mut edges = vec![Vec::new(); code.len()];
    for (at, line) in code.iter().enumerate() {
        let goes_on = match line.instruction {
            Some(Instruction::Branch { condition, .. }) => {
                edges[at].extend(line.target().and_then(index).map(|to| Edge { to, jumps: true }));
                condition != Condition::Always
            }
            Some(Instruction::BranchAndLink { .. }) => line.target().is_some_and(&mut returns),
            Some(
                Instruction::Jump { .. } | Instruction::Control(Control::Rti | Control::Unimpl),
            ) => false,
            Some(Instruction::Trap { number }) => number != UNREACHABLE_TRAP,
            instruction => instruction.is_some(),
        };
        if goes_on && at + 1 < code.len() {
            edges[at].push(Edge { to: at + 1, jumps: false });
        }
    }
    for [start, end] in hardware_loops(code) {
        if let Some((to, end)) = index(start).zip(index(end)) {
            edges[end].push(Edge { to, jumps: false });
        }
    }

    // A jump through a table is taken to reach all the code that nothing else does.
    let reached: BTreeSet<_> = edges.iter().flatten().map(|edge| edge.to).collect();
    let cases = (1..code.len()).filter(|at| !reached.contains(at));
    let cases: Vec<_> = cases.map(|to| Edge { to, jumps: true }).collect();
    for (line, edges) in code.iter().zip(&mut edges) {
        if matches!(line.instruction, Some(Instruction::Jump { rn }) if rn != Register::LR) {
            edges.extend(&cases);
        }
    }
    edges
}

/// The pairs of constants that the code writes to LS and LE.
fn hardware_loops(code: &[Disassembled]) -> Vec<[u32; 2]> {
    let (mut constants, mut bounds, mut loops) = ([None::<u32>; 64], [None; 2], Vec::new());
    let slot = |register: Register| usize::from(register.number());
    for instruction in code.iter().filter_map(|line| line.instruction) {
        match instruction {
            Instruction::MoveImmediate { rd, value } => constants[slot(rd)] = Some(value.into()),
            Instruction::MoveTop { rd, value } => {
                constants[slot(rd)] =
                    constants[slot(rd)].map(|it| it & 0xFFFF | u32::from(value) << 16);
            }
            Instruction::MoveToSpecial { special: Special::LS, rn } => {
                bounds[0] = constants[slot(rn)]
            }
            Instruction::MoveToSpecial { special: Special::LE, rn } => {
                bounds[1] = constants[slot(rn)]
            }
            _ => instruction.writes().iter().for_each(|written| constants[slot(written)] = None),
        }
        if let [Some(start), Some(end)] = bounds {
            loops.push([start, end]);
            bounds = [None; 2];
        }
    }
    loops
}
