//! Gives everything its address, and each item its shortest form that reaches.
//!
//! Every item starts in its shortest form and only ever grows, so the search ends.

use std::collections::{BTreeMap, BTreeSet};

use eshmem_contract::{
    launch::{self, Launch},
    memory::{BANK_SIZE, SRAM_SIZE},
};

use super::{
    emit,
    item::{Item, Surroundings},
    stack::Stack,
    startup,
};
use crate::{
    image::{Image, Memory},
    ir::{Base, BlockId, FunctionId, Operand},
    machine::Context,
    program::Program,
    together::is_block,
};

pub const CODE_START: u32 = launch::ADDRESS + size_of::<Launch>() as u32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Startup,
    Function(FunctionId),
    /// A jump in SRAM by which routines reach a function in DRAM.
    Veneer(FunctionId),
}

pub struct Slot {
    pub item: Item,
    pub origin: u32,
    pub address: u32,
    /// An index into the item's lengths.
    pub form: usize,
    pub length: u32,
}

/// A piece of code. A routine has no slots.
pub struct Chunk {
    pub owner: Owner,
    pub memory: Memory,
    pub slots: Vec<Slot>,
    alignment: u32,
    pub address: u32,
    pub size: u32,
    labels: BTreeMap<BlockId, u32>,
}

pub struct Placed<'a> {
    program: &'a Program,
    anchor: Option<usize>,
    /// Unrolled loops rely on every section starting on a doubleword.
    aligns_sections: bool,
    kept_free: Option<u32>,
    /// The SRAM that is left unused between code and data.
    pub gap: u32,
    pub chunks: Vec<Chunk>,
    chunk_of: BTreeMap<Owner, usize>,
    /// The address of each of the image's data sections.
    pub sections: Vec<u32>,
    pub sram_end: u32,
    pub dram_end: u64,
    pub stack_limit: u32,
}

pub fn place<'a>(
    image: &Image,
    program: &'a Program,
    context: &Context,
    stack: &Stack,
) -> Placed<'a> {
    let chunks = chunks(program, context);
    let mut placed = Placed {
        program,
        anchor: context.anchor,
        kept_free: context.kept_free,
        gap: 0,
        aligns_sections: !context.unrolled.is_empty(),
        chunk_of: chunks.iter().enumerate().map(|(index, chunk)| (chunk.owner, index)).collect(),
        chunks,
        sections: vec![0; image.sections.len()],
        sram_end: 0,
        dram_end: 0,
        stack_limit: 0,
    };
    placed.relax(image, stack);
    if !context.for_size {
        placed.align_loops();
        placed.relax(image, stack);
    }
    placed
}

/// Callees lie just before their first callers, so that many calls are short.
fn chunks(program: &Program, context: &Context) -> Vec<Chunk> {
    let chunk = |owner, memory, code: emit::Code| {
        let slot = |(item, origin): (Item, u32)| Slot {
            item,
            origin,
            address: 0,
            form: 0,
            length: item.lengths()[0],
        };
        let slots = code.into_iter().map(slot).collect();
        Chunk { owner, memory, slots, alignment: 2, address: 0, size: 0, labels: BTreeMap::new() }
    };
    let entry = program.vectors[0].expect("lifting found the entry");
    let mut order = program.reachable();
    order.sort_by_key(|&id| id != entry);
    let (mut chunks, address_taken) = (Vec::new(), program.address_taken());
    for id in order {
        let function = &program.functions[id];
        let code =
            function.body().map(|body| emit::emit(body, context.for_size)).unwrap_or_default();
        // All RV32 code is aligned to 4 bytes, which a program can rely on only through a pointer.
        let is_kept = function.alignment > 4 || address_taken.contains(&id);
        let least = function.routine().map_or(2, |routine| routine.alignment);
        let alignment = if is_kept { function.alignment.max(least) } else { least };
        chunks.push(Chunk { alignment, ..chunk(Owner::Function(id), function.memory, code) });
        for function in program.callees(id).into_iter().filter(|_| function.routine().is_some()) {
            let owner = Owner::Veneer(function);
            if program.functions[function].memory == Memory::Dram
                && chunks.iter().all(|c| c.owner != owner)
            {
                chunks.push(chunk(
                    owner,
                    Memory::Sram,
                    vec![(Item::Transfer { function, is_call: false }, 0)],
                ));
            }
        }
    }

    let uses_statics =
        chunks.iter().flat_map(|c| &c.slots).any(|slot| matches!(slot.item, Item::Static { .. }));
    let mut startup = startup::items(context, uses_statics);
    if program.functions[entry].routine().is_none() || chunks[0].alignment > 2 {
        startup.push(Item::Transfer { function: entry, is_call: false });
    }
    chunks.insert(
        0,
        chunk(Owner::Startup, Memory::Sram, startup.into_iter().map(|item| (item, 0)).collect()),
    );
    chunks
}

impl Slot {
    fn can_grow(&self) -> bool {
        self.form + 1 < self.item.lengths().len()
    }

    fn grow(&mut self) {
        self.form += 1;
        self.length = self.item.lengths()[self.form];
    }
}

impl Placed<'_> {
    fn relax(&mut self, image: &Image, stack: &Stack) {
        loop {
            self.assign_addresses(image, stack);
            let mut too_short = Vec::new();
            for (index, chunk) in self.chunks.iter().enumerate() {
                for (position, slot) in chunk.slots.iter().enumerate() {
                    if !matches!(slot.item, Item::Plain(_))
                        && slot.can_grow()
                        && slot.item.encode(slot.length, &self.surroundings(chunk, slot)).is_none()
                    {
                        too_short.push((index, position));
                    }
                }
            }
            if too_short.is_empty() {
                return;
            }
            too_short.into_iter().for_each(|(index, at)| self.chunks[index].slots[at].grow());
        }
    }

    /// A jump to an instruction that spans two 8-byte lines costs a cycle more. Where a loop starts
    /// with one, an instruction before it takes its long form.
    fn align_loops(&mut self) {
        let mut next = CODE_START;
        for chunk in self.chunks.iter_mut().filter(|chunk| chunk.memory == Memory::Sram) {
            next = next.next_multiple_of(chunk.alignment);
            if chunk.slots.is_empty() {
                next += chunk.size;
                continue;
            }
            let heads: BTreeSet<BlockId> = (chunk.slots.iter())
                .filter_map(|slot| match slot.item {
                    Item::Branch(_, to) if chunk.labels[&to] <= slot.address => Some(to),
                    _ => None,
                })
                .collect();
            let mut short = None;
            for at in 0..chunk.slots.len() {
                if matches!(chunk.slots[at].item, Item::Label(block) if heads.contains(&block)) {
                    let first = chunk.slots[at..].iter().find(|slot| slot.length > 0);
                    let spans = next % 8 == 6 && first.is_some_and(|slot| slot.length > 2);
                    if let Some(short) = short.take().filter(|_| spans) {
                        Slot::grow(&mut chunk.slots[short]);
                        next += 2;
                    }
                }
                let slot = &chunk.slots[at];
                short = (slot.length == 2 && slot.can_grow()).then_some(at).or(short);
                next += slot.length;
            }
        }
    }

    /// An access to the code's own bank takes a cycle from the fetching of instructions, and an
    /// unrolled loop has none to spare. So statics that reach the next bank anyway start there.
    fn gap_after_code(&self, code_end: u32, image: &Image, stack: &Stack) -> u32 {
        let sections = image.sections.iter().filter(|section| section.is_data_in(Memory::Sram));
        let data: u64 = sections.map(|it| u64::from(it.size) + u64::from(it.alignment) + 8).sum();
        let next_bank = code_end.next_multiple_of(BANK_SIZE);
        let fits = |kept| u64::from(next_bank + stack.wanted() + kept) + data <= SRAM_SIZE.into();
        let gap = next_bank - code_end;
        if u64::from(gap) < data && self.kept_free.is_some_and(fits) { gap } else { 0 }
    }

    fn assign_addresses(&mut self, image: &Image, stack: &Stack) {
        for (memory, start) in
            [(Memory::Sram, CODE_START), (Memory::Dram, image.agreed.dram_start())]
        {
            let mut next = start;
            for chunk in self.chunks.iter_mut().filter(|chunk| chunk.memory == memory) {
                let routine = match chunk.owner {
                    Owner::Function(id) => self.program.functions[id].routine(),
                    _ => None,
                };
                chunk.address = next.next_multiple_of(chunk.alignment);
                next =
                    chunk.address + routine.map_or(0, |routine| routine.size.next_multiple_of(2));
                for slot in &mut chunk.slots {
                    if let Item::Label(block) = slot.item {
                        chunk.labels.insert(block, next);
                    }
                    slot.address = next;
                    next += slot.length;
                }
                chunk.size = next - chunk.address;
            }
            if memory == Memory::Sram {
                self.gap = self.gap_after_code(next, image, stack);
                next += self.gap;
            }
            let mut next = u64::from(next);
            let data = image.sections.iter().enumerate().filter(|(_, s)| s.is_data_in(memory));
            let (blocks, own): (Vec<_>, Vec<_>) = data.partition(|(_, s)| is_block(s.name));
            for (index, section) in own.into_iter().chain(blocks) {
                if is_block(section.name) {
                    next = next.max(image.agreed.block(memory).into());
                }
                // Offsets from the anchor count whole elements, of up to 8 bytes.
                let least = if self.anchor == Some(index) || self.aligns_sections { 8 } else { 1 };
                next = next.next_multiple_of(section.alignment.max(least).into());
                self.sections[index] = next as u32;
                next += u64::from(section.size);
            }
            match memory {
                Memory::Sram => self.sram_end = next.next_multiple_of(8) as u32,
                Memory::Dram => self.dram_end = next.next_multiple_of(8),
            }
        }
        // Spare stack takes at most half of what is free.
        let spare = SRAM_SIZE.saturating_sub(self.sram_end + stack.least()) / 2;
        self.stack_limit = SRAM_SIZE.saturating_sub(stack.wanted().min(stack.least() + spare)) & !7;
    }

    pub fn chunk(&self, owner: Owner) -> Option<&Chunk> {
        self.chunk_of.get(&owner).map(|&index| &self.chunks[index])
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
        let address = || self.chunk(Owner::Function(id))?.labels.get(&block()?).copied();
        address().unwrap_or_else(|| self.function(id))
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
            Base::PeTable => self.sram_end,
            Base::StackLimit => self.stack_limit,
            Base::DramFree => self.dram_end as u32,
        };
        base.wrapping_add_signed(offset)
    }

    pub fn surroundings(&self, chunk: &Chunk, slot: &Slot) -> Surroundings {
        let target = match slot.item {
            Item::Plain(_) | Item::Label(_) | Item::Probe(_) | Item::Value(..) => 0,
            Item::Branch(_, block) => chunk.labels[&block],
            Item::Transfer { function, .. } => self.function(function),
            Item::Address(_, address) | Item::Static { address, .. } => self.address(address),
        };
        Surroundings {
            pc: slot.address,
            target,
            anchor: self.anchor.map_or(0, |index| self.sections[index]),
        }
    }
}
