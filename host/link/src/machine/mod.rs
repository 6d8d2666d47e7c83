//! Turns optimised functions into Epiphany instructions on real registers.

pub mod addressing;
pub mod allocate;
pub mod annex;
pub mod coalesce;
pub mod constants;
pub mod copies;
pub mod dependences;
pub mod fast_builtins;
pub mod flags;
pub mod frame;
pub mod grouping;
mod interference;
pub mod modes;
pub mod overlap;
mod recolour;
pub mod schedule;
pub mod select;
pub mod spacing;
pub mod timing;

use std::collections::BTreeMap;

use eshmem_isa::Size;

use crate::{
    image::{Constant, Image, Memory},
    ir::{Base, Call, Callee, Op, Operand, Summary},
    program,
    registers::Mask,
    source::Source,
};
use modes::Modes;

/// A function must save or spill more registers than its frame can hold.
pub struct NoRoom;

/// What the passes know of the whole program.
#[derive(Default)]
pub struct Context {
    pub modes: Modes,
    /// The data section at whose start [`Reg::STATICS`](crate::ir::Reg::STATICS) points.
    pub anchor: Option<usize>,
    /// How far each section in SRAM lies from the anchor, in the RV32 link.
    pub distances: BTreeMap<usize, i32>,
    pub constants: Vec<Constant>,
    /// The anchor's address in the RV32 link.
    pub anchor_address: u32,
    pub for_size: bool,
    /// Whether the function at hand is one of [`frame::outermost`].
    pub is_outermost: bool,
    pub source: Source,
    /// The loops to unroll, by their origins, each with whether it gets a form for aligned arrays.
    pub unrolled: BTreeMap<u32, bool>,
    /// The SRAM that must stay free, if the rest may be spent on keeping data and code apart.
    pub kept_free: Option<u32>,
    /// Of each function.
    pub summaries: Vec<Summary>,
}

impl Context {
    pub fn new(image: &Image, functions: usize, for_size: bool) -> Self {
        let sections = || image.sections.iter().enumerate();
        let statics = || sections().filter(|(_, s)| s.is_data_in(Memory::Sram) && s.size > 0);
        let anchor = statics().find(|(_, s)| s.bytes.is_empty()).or_else(|| statics().next_back());
        let distances = (sections().filter(|(_, s)| s.memory == Some(Memory::Sram)))
            .filter_map(|(index, s)| {
                Some((index, s.address.wrapping_sub(anchor?.1.address) as i32))
            })
            .collect();
        Self {
            anchor: anchor.map(|(index, _)| index),
            distances,
            constants: image.constants.clone(),
            anchor_address: anchor.map_or(0, |(_, section)| section.address),
            for_size,
            summaries: vec![Summary::UNKNOWN; functions],
            ..Self::default()
        }
    }

    /// How far data lies from the anchor in the RV32 link, if that has it in SRAM.
    pub fn distance(&self, base: Base) -> Option<i32> {
        match base {
            Base::Section(index) => self.distances.get(&index).copied(),
            Base::Constant(index) => {
                let Constant { section, address, .. } = self.constants[index];
                self.distances
                    .get(&section)
                    .map(|_| address.wrapping_sub(self.anchor_address) as i32)
            }
            _ => None,
        }
    }

    /// Whether this starts on a doubleword in a program with unrolled loops.
    pub fn is_aligned_for_loops(&self, base: Base) -> bool {
        match base {
            Base::Constant(index) => self.constants[index].size >= 8,
            _ => matches!(base, Base::Section(_)),
        }
    }

    fn summary(&self, op: Op) -> Option<Summary> {
        match (program::callee(op), op.call()) {
            (Some(id), _) => Some(self.summaries[id]),
            (None, Some(Call { callee: Callee::Indirect, .. })) => Some(Summary::UNKNOWN),
            _ => None,
        }
    }

    pub fn clobbers(&self, op: Op) -> Mask {
        self.summary(op).map_or(0, |summary| summary.clobbers)
    }

    /// Whether one instruction is likely to reach this address from the statics' register.
    fn is_near_anchor(&self, address: Operand, size: Size) -> bool {
        let Operand::Address(base, offset) = address else { return false };
        let distance = self.distance(base).map(|start| start.wrapping_add(offset));
        distance.is_some_and(|distance| distance.unsigned_abs() < 2000 * size.bytes())
    }
}
