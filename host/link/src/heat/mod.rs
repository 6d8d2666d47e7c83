//! How often each piece of code runs, and how often each constant is read.
//!
//! A recorded run tells that for the lines that it knows. For the rest it is estimated: [`loops`]
//! gives each block's runs for one call of its function, and the calls add up from the entry down.
//! [`reads`] then follows the constants' addresses to the loads that use them.

mod loops;
mod reads;
mod recorded;

use std::collections::BTreeMap;

use eshmem_source_map::heat::Record;

use crate::{
    flow,
    image::{COLD_SECTION, Image, PANIC_SECTION},
    ir::{Block, Callee, FunctionId},
    program::{self, Program},
};

/// The least heat of code that may run again and again, however seldom its path is taken.
pub const REPEATED: f32 = 2.0;
/// More heat than this tells nothing more. Interrupt handlers have it.
const HOTTEST: f32 = 1e15;
/// The calls that a recursive function is taken to make of itself.
const RECURSION: f32 = 64.0;
/// The share of its calls that a function marked cold is taken to get.
const COLD: f32 = 1.0 / 64.0;

pub struct Heat {
    /// The runs of the instruction at each RV32 address.
    code: BTreeMap<u32, f32>,
    /// For each of [`Image::constants`], the runs of the hottest load that may read it.
    pub constants: Vec<f32>,
}

impl Heat {
    /// `program` is optimised, and still has its virtual registers.
    pub fn of(image: &Image, program: &Program, record: Option<&Record>) -> Self {
        let recorded = record.map(|record| recorded::runs(image, program, record));
        let estimate = Estimate::new(image, program, recorded.unwrap_or_default());
        // Who calls through pointers is known only once the direct calls are.
        let (_, through_pointers) = estimate.runs(0.0);
        let (blocks, _) = estimate.runs(through_pointers);

        let mut code = BTreeMap::new();
        for (function, runs) in program.functions.iter().zip(&blocks) {
            for (block, &runs) in function.body().into_iter().flat_map(|it| &it.blocks).zip(runs) {
                for inst in &block.insts {
                    raise(code.entry(inst.origin).or_default(), runs);
                }
            }
        }
        Self { code, constants: reads::of_constants(image, program, &blocks) }
    }

    pub fn at(&self, origin: u32) -> f32 {
        self.code.get(&origin).copied().unwrap_or(0.0)
    }

    /// The heat of a block at any later stage.
    pub fn of_block(&self, block: &Block) -> f32 {
        median(block.insts.iter().filter_map(|inst| self.code.get(&inst.origin).copied()))
            .unwrap_or(1.0)
    }
}

/// Passes move instructions between blocks, so a few of a block's may come from elsewhere.
fn median(heats: impl Iterator<Item = f32>) -> Option<f32> {
    let mut heats: Vec<f32> = heats.collect();
    heats.sort_by(f32::total_cmp);
    heats.get(heats.len() / 2).copied()
}

/// Makes `heat` at least `least`, and says whether that changed it.
pub fn raise(heat: &mut f32, least: f32) -> bool {
    least > std::mem::replace(heat, heat.max(least))
}

/// For each function, a number for each of its blocks.
type ByBlock<T> = Vec<Vec<T>>;

struct Estimate<'a> {
    image: &'a Image<'a>,
    program: &'a Program,
    /// The groups of functions that call one another, callers' first.
    groups: Vec<Vec<FunctionId>>,
    for_each_call: ByBlock<f32>,
    recorded: ByBlock<Option<f32>>,
}

impl<'a> Estimate<'a> {
    fn new(image: &'a Image, program: &'a Program, recorded: ByBlock<Option<f32>>) -> Self {
        let order = program.reachable();
        let mut for_each_call = vec![Vec::new(); program.functions.len()];
        for &id in &order {
            for_each_call[id] = program.functions[id].body().map(loops::runs).unwrap_or_default();
        }
        let groups = flow::components(program.functions.len(), &order, |id| program.callees(id));
        Self { image, program, groups, for_each_call, recorded }
    }

    /// The runs of each block, if that many calls go through pointers; and how many then do.
    fn runs(&self, through_pointers: f32) -> (ByBlock<f32>, f32) {
        let functions = &self.program.functions;
        let mut calls = vec![0.0; functions.len()];
        let pointed_to = self.program.address_taken();
        let share = through_pointers / pointed_to.len() as f32;
        pointed_to.into_iter().for_each(|id| calls[id] = part_of(through_pointers, share).max(1.0));
        self.program.vectors[0].into_iter().for_each(|id| calls[id] = 1.0);
        self.program.handlers().into_iter().for_each(|id| calls[id] = HOTTEST);

        let (mut blocks, mut indirect) = (vec![Vec::new(); functions.len()], 0.0);
        for group in &self.groups {
            let is_recursive = self.program.callees(group[0]).iter().any(|id| group.contains(id));
            let entries: f32 = group.iter().map(|&id| calls[id]).sum();
            for &id in group {
                let entries = match self.image.section_name_at(functions[id].span.start) {
                    Some(PANIC_SECTION) => 0.0,
                    Some(COLD_SECTION) => entries * COLD,
                    _ if is_recursive => entries * RECURSION,
                    _ => entries,
                };
                let Some(body) = functions[id].body() else {
                    self.program.callees(id).into_iter().for_each(|id| calls[id] += entries);
                    continue;
                };
                blocks[id] =
                    (0..body.blocks.len()).map(|at| self.of_block(id, at, entries)).collect();
                for (block, &runs) in body.blocks.iter().zip(&blocks[id]) {
                    for inst in &block.insts {
                        match program::callee(inst.op) {
                            Some(callee) => calls[callee] += runs,
                            None if inst
                                .op
                                .call()
                                .is_some_and(|it| it.callee == Callee::Indirect) =>
                            {
                                indirect += runs;
                            }
                            None => {}
                        }
                    }
                }
            }
        }
        (blocks, indirect)
    }

    fn of_block(&self, id: FunctionId, block: usize, entries: f32) -> f32 {
        let recorded = self.recorded.get(id).and_then(|blocks| *blocks.get(block)?);
        let estimated = part_of(entries, entries * self.for_each_call[id][block]);
        recorded.unwrap_or(estimated).min(HOTTEST)
    }
}

/// `runs`, but any part of what is repeated counts as repeated.
fn part_of(whole: f32, runs: f32) -> f32 {
    if whole >= REPEATED { runs.max(REPEATED) } else { runs }
}
