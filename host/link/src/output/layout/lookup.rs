//! Tells where things have come to lie.

use super::{Chunk, Owner, Placed, Slot};
use crate::{
    image::{Image, Section},
    ir::{Base, BlockId, FunctionId, Operand},
    output::item::{Item, Surroundings},
    place::Area,
};

impl Placed<'_> {
    /// Where the data lies that had this address in the RV32 link.
    pub fn data(&self, image: &Image, address: u32) -> u32 {
        let holds = |section: &Section| {
            section.memory.is_some() && address.wrapping_sub(section.address) < section.size
        };
        match (image.constant_at(address), image.sections.iter().position(holds)) {
            (Some(at), _) => self.constants[at] + (address - image.constants[at].address),
            (_, Some(at)) => self.sections[at] + (address - image.sections[at].address),
            _ => address,
        }
    }

    /// The chunk in which an owner is entered.
    pub fn chunk(&self, owner: Owner) -> Option<&Chunk> {
        let area = match owner {
            Owner::Function(id) => self.placement.of_function(id),
            _ => Area::Sram,
        };
        self.chunk_of.get(&(owner, area)).map(|&index| &self.chunks[index])
    }

    /// Where a block of a function lies, unless it has no code.
    fn block(&self, owner: Owner, block: BlockId) -> Option<u32> {
        let Owner::Function(id) = owner else { return None };
        let chunk = *self.chunk_of.get(&(owner, self.placement.blocks[id][block]))?;
        self.chunks[chunk].labels.get(&block).copied()
    }

    /// The address of each branch or leap that lands on a block in `chunk`.
    pub fn jumps_to(&self, chunk: &Chunk, block: BlockId) -> Vec<u32> {
        let target = chunk.labels[&block];
        let parts = self.chunks.iter().filter(|other| other.owner == chunk.owner);
        let slots = parts.flat_map(|part| part.slots.iter().map(move |slot| (part, slot)));
        let jump = |(part, slot): (&Chunk, &Slot)| match slot.item {
            Item::Branch(_, to) if to == block && self.target(part, slot) == target => {
                Some(slot.address)
            }
            Item::Leap(to) if to == block => Some(self.end_of_leap(part, slot)),
            _ => None,
        };
        slots.filter_map(jump).collect()
    }

    /// A function that nothing can reach is at 0.
    pub fn function(&self, id: FunctionId) -> u32 {
        self.chunk(Owner::Function(id)).map_or(0, |chunk| chunk.address)
    }

    /// The block of function `id` that began at an RV32 address, or else the function.
    pub fn label(&self, id: FunctionId, label: u32) -> u32 {
        let block = || {
            self.program.functions[id].body()?.blocks.iter().position(|b| b.label == Some(label))
        };
        let address = block().and_then(|block| self.block(Owner::Function(id), block));
        address.unwrap_or_else(|| self.function(id))
    }

    pub fn address(&self, operand: Operand) -> u32 {
        let (base, offset) = match operand {
            Operand::Address(base, offset) => (base, offset),
            Operand::Int(value) => return value as u32,
            Operand::Reg(_) => unreachable!("a register has no address"),
        };
        let base = match base {
            Base::Code(address) => match self.program.starts.range(..=address).next_back() {
                Some((&start, &id)) if start == address => self.function(id),
                Some((_, &id)) => self.label(id, address),
                None => 0,
            },
            Base::Start(id) => self.function(id),
            Base::End(id) => self.chunk(Owner::Function(id)).map_or(0, |c| c.address + c.size),
            Base::Section(index) => self.sections[index],
            Base::Constant(index) => self.constants[index],
            Base::PeTable => self.sram_end,
            Base::StackLimit => self.stack_limit,
            Base::DramFree => self.dram_end as u32,
        };
        base.wrapping_add_signed(offset)
    }

    /// The address of what a slot names.
    pub fn target(&self, chunk: &Chunk, slot: &Slot) -> u32 {
        let itself = |block| self.block(chunk.owner, block).expect("a jump's target has code");
        match slot.item {
            Item::Plain(_)
            | Item::Label(_)
            | Item::Probe(_)
            | Item::Value(..)
            | Item::Assembly(_) => 0,
            Item::Branch(_, block) => {
                chunk.labels.get(&block).copied().unwrap_or_else(|| itself(block))
            }
            Item::Leap(block) => itself(block),
            Item::Transfer { function, .. } => self.function(function),
            Item::Address(_, address) | Item::Static { address, .. } => self.address(address),
        }
    }

    pub fn surroundings(&self, chunk: &Chunk, slot: &Slot) -> Surroundings {
        let onward = matches!(slot.item, Item::Leap(_)).then(|| self.onward(chunk, slot)).flatten();
        Surroundings {
            pc: slot.address,
            target: self.target(chunk, slot),
            anchor: self.context.anchor.map_or(0, |index| self.sections[index]),
            onward: onward.map(|(chunk, leap)| (leap.address, self.target(chunk, leap))),
        }
    }
}
