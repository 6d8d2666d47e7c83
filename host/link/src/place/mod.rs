//! Decides which memory each block of code and each constant lies in.
//!
//! The linker script has given each function and section a memory. [`panics`] takes from there all
//! that only a panic needs. If the rest is too much for SRAM, [`ranking`] orders it by its heat, and
//! [`fit`] keeps what there is room for.

pub mod fit;
mod moved;
pub mod panics;
pub mod ranking;

use std::collections::BTreeSet;

pub use self::moved::Moved;
use crate::{
    esdk::{ZONES, Zone},
    image::{Image, Memory},
    ir::{Base, Block, FunctionId, Op, Operand},
    program::{Function, Program},
};

/// Where code or a constant lies. Areas follow one another in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Sram,
    /// SRAM too, behind the hottest code of a program that fills it.
    LaterSram,
    Dram,
    /// DRAM too, for what only a panic needs.
    Panic,
    /// One of the eSDK's [`ZONES`] that has an address of its own.
    Zone(usize),
}

impl Area {
    pub fn memory(self) -> Memory {
        match self {
            Self::Zone(number) => ZONES[number].memory,
            _ if self < Self::Dram => Memory::Sram,
            _ => Memory::Dram,
        }
    }
}

impl From<Memory> for Area {
    fn from(memory: Memory) -> Self {
        if memory == Memory::Sram { Self::Sram } else { Self::Dram }
    }
}

#[derive(Clone)]
pub struct Placement {
    /// For each function, the area of each block. A routine counts as one block.
    pub blocks: Vec<Vec<Area>>,
    /// For each of [`Image::constants`].
    pub constants: Vec<Area>,
    /// The functions that begin by telling the host of a panic, which then finds them a stack.
    pub announcers: BTreeSet<FunctionId>,
    /// The functions that a call through a pointer may reach until then.
    pub pointed_to: BTreeSet<FunctionId>,
}

impl Placement {
    /// Everything where the linker script has put it.
    pub fn as_linked(image: &Image, program: &Program) -> Self {
        let blocks = |function: &Function| {
            let zone = image.section_at(function.span.start).and_then(|it| Zone::fixed(it.name));
            let area = zone.map(Area::Zone).filter(|area| area.memory() == function.memory);
            let area = area.unwrap_or(function.memory.into());
            vec![area; function.body().map_or(1, |body| body.blocks.len())]
        };
        let memory = |section: usize| image.sections[section].memory.unwrap_or(Memory::Sram);
        Self {
            blocks: program.functions.iter().map(blocks).collect(),
            constants: image.constants.iter().map(|it| memory(it.section).into()).collect(),
            announcers: BTreeSet::new(),
            pointed_to: program.address_taken(),
        }
    }

    /// The area in which a function is entered.
    pub fn of_function(&self, id: FunctionId) -> Area {
        self.blocks[id][0]
    }
}

/// Whether a program has a heap of either kind. Both end where the stack's reserve begins.
pub fn has_heap(program: &Program) -> bool {
    let bodies = program.reachable().into_iter().filter_map(|id| program.functions[id].body());
    let mut operands = bodies.flat_map(|body| body.insts()).flat_map(|inst| &inst.args);
    operands.any(|operand| matches!(operand, Operand::Address(Base::StackLimit, _)))
}

/// Whether a block has inline assembly, which may take addresses as short or start a hardware loop.
fn has_assembly(block: &Block) -> bool {
    block.insts.iter().any(|inst| matches!(inst.op, Op::Assembly(_)))
}

/// Whether a function's blocks may lie apart. A computed `goto` may test its target against the
/// function's bounds.
fn can_split(function: &Function) -> bool {
    let mut operands =
        function.body().into_iter().flat_map(|it| it.insts()).flat_map(|it| &it.args);
    !operands.any(|operand| matches!(operand, Operand::Address(Base::End(_), _)))
}
