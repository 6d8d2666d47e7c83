//! Gives everything its address, and each item its shortest form that reaches.
//!
//! Every item starts in its shortest form and only ever grows, so the search ends.

mod lookup;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eshmem_contract::{
    launch::{self, Launch},
    memory::{BANK_SIZE, SRAM_SIZE},
    panic,
};
use eshmem_isa::Instruction;

use super::{emit, item::Item, leaps, stack::Stack, startup, zones::Extent};
use crate::{
    esdk::{self, Zone},
    image::{Image, Memory},
    ir::{Base, BlockId, FunctionId},
    machine::Context,
    place::{Area, Placement},
    program::Program,
    share,
    together::is_block,
};

const CODE_START: u32 = launch::ADDRESS + size_of::<Launch>() as u32;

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

/// The code that one owner has in one area. A routine has no slots.
pub struct Chunk {
    pub owner: Owner,
    pub area: Area,
    pub slots: Vec<Slot>,
    alignment: u32,
    pub address: u32,
    pub size: u32,
    /// Its own blocks, and the leaps that stand in for others.
    labels: BTreeMap<BlockId, u32>,
    /// The index of its last [`Item::Leap`].
    pub(super) last_leap: Option<usize>,
}

/// Constants that lie side by side.
pub struct Pool {
    /// The section that they stay in, or else the area that they have moved to.
    pub home: Result<usize, Area>,
    /// Indices into [`Image::constants`].
    pub members: Vec<usize>,
    pub span: Range<u32>,
}

pub struct Placed<'a> {
    program: &'a Program,
    context: &'a Context,
    pub placement: &'a Placement,
    /// The SRAM that is left unused between code and data.
    pub gap: u32,
    /// Likewise before the block that it shares with other programs.
    pub lead_of_block: u32,
    pub chunks: Vec<Chunk>,
    chunk_of: BTreeMap<(Owner, Area), usize>,
    /// The address of each of the image's data sections.
    pub sections: Vec<u32>,
    /// The address of each of its constants.
    pub constants: Vec<u32>,
    pub pools: Vec<Pool>,
    /// What follows the statics in DRAM starts here.
    pub dram_code_start: u32,
    /// Where a panic runs if SRAM has no room.
    pub panic_stack: Range<u32>,
    pub(super) zones: Vec<Extent>,
    code_start: u32,
    pub sram_end: u32,
    pub dram_end: u64,
    pub stack_limit: u32,
}

pub fn place<'a>(
    image: &Image,
    program: &'a Program,
    context: &'a Context,
    placement: &'a Placement,
    stack: &Stack,
) -> Placed<'a> {
    let chunks = chunks(program, context, placement);
    let mut placed = Placed {
        program,
        context,
        placement,
        gap: 0,
        lead_of_block: 0,
        chunk_of: chunks.iter().enumerate().map(|(at, it)| ((it.owner, it.area), at)).collect(),
        chunks,
        sections: vec![0; image.sections.len()],
        constants: vec![0; image.constants.len()],
        pools: pools(image, placement),
        dram_code_start: 0,
        panic_stack: 0..0,
        zones: Vec::new(),
        code_start: if esdk::has_linked(image) { esdk::CODE_START } else { CODE_START },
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

fn pools(image: &Image, placement: &Placement) -> Vec<Pool> {
    let mut pools = BTreeMap::<_, Vec<usize>>::new();
    for (index, (constant, &area)) in image.constants.iter().zip(&placement.constants).enumerate() {
        let stays = image.sections[constant.section].memory.map(Area::from) == Some(area);
        pools.entry(if stays { Ok(constant.section) } else { Err(area) }).or_default().push(index);
    }
    pools.into_iter().map(|(home, members)| Pool { home, members, span: 0..0 }).collect()
}

/// Within an area, callees lie just before their first callers, so that many calls are short.
fn chunks(program: &Program, context: &Context, placement: &Placement) -> Vec<Chunk> {
    let chunk = |owner, area, code: emit::Code| {
        let last_leap = code.iter().rposition(|(item, _)| matches!(item, Item::Leap(_)));
        let slot = |(item, origin): (Item, u32)| Slot {
            item,
            origin,
            address: 0,
            form: 0,
            length: item.lengths()[0],
        };
        let (slots, labels) = (code.into_iter().map(slot).collect(), BTreeMap::new());
        Chunk { owner, area, slots, alignment: 2, address: 0, size: 0, labels, last_leap }
    };
    let entry = program.vectors[0].expect("lifting found the entry");
    let mut order = program.reachable();
    order.sort_by_key(|&id| id != entry);
    let (mut chunks, address_taken) = (Vec::new(), program.address_taken());
    for id in order {
        let function = &program.functions[id];
        // All RV32 code is aligned to 4 bytes, which a program can rely on only through a pointer.
        let is_kept = function.alignment > 4 || address_taken.contains(&id);
        let least = function.routine().map_or(2, |routine| routine.alignment);
        let alignment = if is_kept { function.alignment.max(least) } else { least };
        let areas = &placement.blocks[id];
        for area in BTreeSet::from_iter(areas.iter().copied()) {
            let code = function.body().map(|body| emit::emit(body, areas, area, context.for_size));
            let mut code = code.unwrap_or_default();
            if area.memory() == Memory::Sram {
                leaps::merge(&mut code);
            }
            if placement.announcers.contains(&id) {
                let trap = Instruction::Trap { number: panic::TRAP };
                code.insert(0, (Item::Plain(trap), function.span.start));
            }
            if area == placement.of_function(id) {
                chunks.push(Chunk { alignment, ..chunk(Owner::Function(id), area, code) });
            } else if !code.is_empty() {
                chunks.push(chunk(Owner::Function(id), area, code));
            }
        }
        for function in program.callees(id).into_iter().filter(|_| function.routine().is_some()) {
            let owner = Owner::Veneer(function);
            if placement.of_function(id).memory() != placement.of_function(function).memory()
                && chunks.iter().all(|c| c.owner != owner)
            {
                chunks.push(chunk(
                    owner,
                    Area::Sram,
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
        chunk(Owner::Startup, Area::Sram, startup.into_iter().map(|item| (item, 0)).collect()),
    );
    chunks.sort_by_key(|chunk| chunk.area);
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
        let mut next = self.code_start;
        for chunk in self.chunks.iter_mut().filter(|chunk| chunk.area.memory() == Memory::Sram) {
            next = next.next_multiple_of(chunk.alignment);
            if chunk.slots.is_empty() {
                next += chunk.size;
                continue;
            }
            let heads: BTreeSet<BlockId> = (chunk.slots.iter())
                .filter_map(|slot| match slot.item {
                    Item::Branch(_, to) if *chunk.labels.get(&to)? <= slot.address => Some(to),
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
        let sections = (image.sections.iter().enumerate())
            .filter(|&(index, it)| it.is_data_in(Memory::Sram) && !image.is_taken_apart(index))
            .map(|(_, it)| (it.size, it.alignment));
        let constants = (image.constants.iter().zip(&self.placement.constants))
            .filter(|(_, area)| area.memory() == Memory::Sram)
            .map(|(it, _)| (it.size, it.alignment));
        let padded = |(size, alignment)| u64::from(size) + u64::from(alignment) + 8;
        let data: u64 = sections.chain(constants).map(padded).sum();
        let next_bank = code_end.next_multiple_of(BANK_SIZE);
        let fits = |kept| u64::from(next_bank + stack.wanted() + kept) + data <= SRAM_SIZE.into();
        let gap = next_bank - code_end;
        // A program for the eSDK, or with bank sections, has its own plans for the banks.
        let has_plans =
            esdk::has_linked(image) || image.sections.iter().any(|it| Zone::of(it.name).is_some());
        if !has_plans && u64::from(gap) < data && self.context.kept_free.is_some_and(fits) {
            gap
        } else {
            0
        }
    }

    fn assign_addresses(&mut self, image: &Image, stack: &Stack) {
        for (memory, start) in
            [(Memory::Sram, self.code_start), (Memory::Dram, image.agreed.dram_start())]
        {
            let data = image.sections.iter().enumerate().filter(|(_, s)| s.is_data_in(memory));
            let data = data.filter(|(_, s)| Zone::fixed(s.name).is_none());
            // What lies at an agreed address, or is followed by other PEs' copies, comes last.
            let (last, mut own): (Vec<_>, Vec<_>) =
                data.partition(|(_, s)| is_block(s.name) || share::is_share(s.name));
            let mut start = start;
            // The host may move DRAM's code, and leaves the statics before it.
            if memory == Memory::Dram {
                let assign = |next, (index, _)| self.assign_section(image, index, next);
                start = own.drain(..).fold(start.into(), assign) as u32;
                self.dram_code_start = start;
            }
            let is_here = |area: Area| area.memory() == memory && !matches!(area, Area::Zone(_));
            let mut next = self.assign_code(is_here, start);
            if memory == Memory::Sram {
                self.gap = self.gap_after_code(next, image, stack);
                next += self.gap;
            }
            let mut next = u64::from(next);
            if memory == Memory::Dram {
                next = self.assign_pool(image, Err(Area::Dram), next);
                next = self.assign_pool(image, Err(Area::Panic), next);
                if stack.for_panics > 0 {
                    let start = next.next_multiple_of(16);
                    next = start + u64::from(stack.for_panics + panic::STACK_SPARE);
                    self.panic_stack = start as u32..next as u32;
                }
            }
            for (index, section) in own.into_iter().chain(last) {
                if is_block(section.name) {
                    let lead = u64::from(image.agreed.block(memory)).saturating_sub(next);
                    next += lead;
                    if memory == Memory::Sram {
                        self.lead_of_block = lead as u32;
                    }
                }
                next = self.assign_section(image, index, next);
            }
            match memory {
                Memory::Sram => self.sram_end = next.next_multiple_of(8) as u32,
                Memory::Dram => self.dram_end = next.next_multiple_of(8),
            }
        }
        let last_taken = self.assign_zones(image, stack);
        // Spare stack takes at most half of what is free.
        let spare = SRAM_SIZE.saturating_sub(last_taken + stack.least()) / 2;
        self.stack_limit =
            SRAM_SIZE.saturating_sub(stack.reserve().min(stack.least() + spare)) & !7;
    }

    /// Lays the chunks of some areas out from `next` on, and returns where they end.
    pub(super) fn assign_code(&mut self, is_here: impl Fn(Area) -> bool, mut next: u32) -> u32 {
        for chunk in self.chunks.iter_mut().filter(|chunk| is_here(chunk.area)) {
            let routine = match chunk.owner {
                Owner::Function(id) => self.program.functions[id].routine(),
                _ => None,
            };
            chunk.address = next.next_multiple_of(chunk.alignment);
            next = chunk.address + routine.map_or(0, |routine| routine.size.next_multiple_of(2));
            for slot in &mut chunk.slots {
                if let Item::Label(block) = slot.item {
                    chunk.labels.insert(block, next);
                }
                if let Item::Assembly(piece) = slot.item {
                    slot.length = self.program.pieces[&piece].size_at(next);
                }
                slot.address = next;
                next += slot.length;
            }
            chunk.size = next - chunk.address;
        }
        next
    }

    /// Lays a section of data out from `next` on, and returns where it ends.
    fn assign_section(&mut self, image: &Image, index: usize, next: u64) -> u64 {
        let section = &image.sections[index];
        // Offsets from the anchor count whole elements, of up to 8 bytes.
        let is_anchor = self.context.anchor == Some(index);
        let least = if is_anchor { 8 } else { self.least_alignment(Base::Section(index)) };
        let next = next.next_multiple_of(section.alignment.max(least).into());
        self.sections[index] = next as u32;
        match image.is_taken_apart(index) {
            true => self.assign_pool(image, Ok(index), next),
            false => next + u64::from(section.size),
        }
    }

    /// Lays a pool out from `next` on, and returns where it ends.
    fn assign_pool(&mut self, image: &Image, home: Result<usize, Area>, mut next: u64) -> u64 {
        let Some(pool) = self.pools.iter().position(|pool| pool.home == home) else { return next };
        for &index in &self.pools[pool].members {
            let constant = image.constants[index];
            let least = self.least_alignment(Base::Constant(index));
            next = next.next_multiple_of(constant.alignment.max(least).into());
            self.constants[index] = next as u32;
            next += u64::from(constant.size);
        }
        self.pools[pool].span = self.constants[self.pools[pool].members[0]]..next as u32;
        next
    }

    fn least_alignment(&self, data: Base) -> u32 {
        if !self.context.unrolled.is_empty() && self.context.is_aligned_for_loops(data) {
            8
        } else {
            1
        }
    }
}
