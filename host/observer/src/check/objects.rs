//! What lies at each address, and which addresses are symmetric.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_contract::panic;
use eshmem_contract::role::Role;
use eshmem_host::{Contents, Program, SramMap};
use eshmem_isa::{AluOp, Instruction, IssueClass};

use super::blocks::Blocks;
use super::shadow::Place;
use super::shares::Shares;
use super::stack::Stack;
use crate::role::Clearing;

/// How far to look for the first use of a loaded value, in instructions.
const LOOK_AHEAD: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Code,
    Static,
    /// The runtime's own state, all of whose words synchronise.
    Runtime,
    FenceMark,
    /// The heaps and the stack.
    Dynamic,
}

/// A program, as it lies in the PEs that run it.
pub struct Image {
    pub program: Program,
    pub layout: SramMap,
    pub stack: Stack,
    /// Where in DRAM a panic runs if SRAM has no room.
    pub panic_stack: Range<u32>,
    classes: Box<[Class]>,
}

pub struct Objects {
    /// Each PE's.
    pub images: Vec<Rc<Image>>,
    /// Where each PE's symmetric heap ends.
    pub heap_ends: Vec<u32>,
    /// Each PE's blocks, if C has allocated them.
    pub blocks: Vec<Blocks>,
    /// The ends of all the symmetric heap's blocks, by their starts. PE 0 stands for all.
    cleared: BTreeMap<u32, u32>,
    /// The block that PE 0 is clearing.
    growing: Option<Range<u32>>,
    /// The memory that each PE has ever had in MPI's windows, by its start.
    pub windows: Vec<BTreeMap<u32, u32>>,
    /// What the host has loaded into DRAM.
    pub loaded: Vec<Range<u32>>,
    pub shares: Shares,
}

impl Image {
    fn new(program: &Program, pes: usize) -> Option<Self> {
        let layout = program.layout(pes)?;
        let code: Vec<_> =
            program.sections().iter().filter(|it| it.contents == Contents::Code).collect();
        let class = |address| match program.symbol_at(address) {
            _ if address >= layout.pe_state.end => Class::Dynamic,
            Some(symbol) if symbol.roles.has(Role::FenceWord) => Class::FenceMark,
            _ if program.is_runtime_state(&layout, address) => Class::Runtime,
            Some(symbol) if !symbol.is_code => Class::Static,
            _ if code.iter().any(|section| section.contains(address)) => Class::Code,
            _ => Class::Static,
        };
        let for_panics = program.sections().iter().find(|it| it.name == panic::STACK_SECTION);
        Some(Self {
            panic_stack: for_panics
                .map_or(0..0, |it| it.address..it.address.saturating_add(it.size)),
            classes: (0..SRAM_SIZE).map(class).collect(),
            program: program.clone(),
            stack: Stack::new(program, layout.stack.end),
            layout,
        })
    }
}

impl Objects {
    pub fn new(programs: &[&Program]) -> Option<Self> {
        let (pes, mut images) = (programs.len(), Vec::<Rc<Image>>::new());
        for program in programs {
            let known = images.iter().find(|image| image.program.is(program)).cloned();
            images.push(known.or_else(|| Image::new(program, pes).map(Rc::new))?);
        }
        Some(Self {
            heap_ends: images.iter().map(|image| image.layout.pe_state.end).collect(),
            images,
            blocks: vec![Blocks::default(); pes],
            cleared: BTreeMap::new(),
            growing: None,
            windows: vec![BTreeMap::new(); pes],
            loaded: Vec::new(),
            shares: Shares::new(programs.first()?, pes),
        })
    }

    /// Has `pe` start `program` afresh, unless eshmem did not build that.
    pub fn set_program(&mut self, pe: usize, program: &Program) {
        let known = self.images.iter().find(|image| image.program.is(program)).cloned();
        if let Some(image) = known.or_else(|| Image::new(program, self.images.len()).map(Rc::new)) {
            self.images[pe] = image;
        }
        self.heap_ends[pe] = self.images[pe].layout.pe_state.end;
        (self.blocks[pe], self.windows[pe]) = Default::default();
    }

    #[inline(always)]
    pub fn class(&self, place: Place) -> Class {
        let class = |owner: usize| self.images[owner].classes.get(place.address as usize).copied();
        place.owner.and_then(class).unwrap_or(Class::Dynamic)
    }

    /// The PE in whose SRAM, or in whose share of DRAM, a place lies.
    #[inline]
    pub fn holder(&self, place: Place) -> Option<usize> {
        place.owner.or_else(|| self.shares.holder(place.address))
    }

    /// Whether a place has a value before any core writes it.
    pub fn is_loaded(&self, place: Place) -> bool {
        self.class(place) != Class::Dynamic
            || self.loaded.iter().any(|range| range.contains(&place.address))
    }

    pub fn is_in_window(&self, place: Place) -> bool {
        let mut windows =
            place.owner.into_iter().flat_map(|pe| self.windows[pe].range(..=place.address));
        windows.any(|(_, &end)| place.address < end)
    }

    /// Learns the heap's blocks from the writes that clear them.
    pub fn note_clearing(&mut self, clearing: Option<Clearing>, written: Range<u32>) {
        if clearing == Some(Clearing::Resized) {
            self.cleared.clear();
        } else if let Some(block) =
            self.growing.as_mut().filter(|block| block.end == written.start && clearing.is_some())
        {
            block.end = written.end;
        } else {
            if let Some(block) = self.growing.take() {
                self.cleared.retain(|&start, &mut end| end <= block.start || start >= block.end);
                self.cleared.insert(block.start, block.end);
            }
            self.growing = clearing.map(|_| written);
        }
    }

    /// The variable or block that holds an address of `pe`'s, if that is known.
    pub fn extent(&self, pe: usize, address: u32) -> Option<Range<u32>> {
        let program = &self.images[pe].program;
        match program.symbol_at(self.shares.in_program(address)) {
            // Names that start so are the compiler's, for a run of variables or constants.
            Some(symbol) => (!symbol.name.starts_with(".L"))
                .then(|| program.address_on(pe, symbol.address))
                .map(|start| start..start + symbol.size),
            None if let Some(block) = self.blocks[pe].at(address) => {
                block.freed_at.is_none().then(|| block.range())
            }
            None if address >= self.heap_ends[pe] => None,
            None => self
                .cleared
                .range(..=address)
                .next_back()
                .map(|(&start, &end)| start..end)
                .filter(|block| block.contains(&address)),
        }
    }

    pub fn describe(&self, place: Place) -> String {
        let Image { program, layout, .. } = &*self.images[place.owner.unwrap_or(0)];
        let name = program.describe_address(Some(layout), place.address);
        self.holder(place).map_or(name.clone(), |owner| format!("{name} on PE {owner}"))
    }
}

/// Whether `pc` is a probe's, or a load's that does more than copy its value or change some bits.
pub fn needs_value_at(program: &Program, pc: u32) -> bool {
    if program.source_map().is_some_and(|map| map.instruction_of(pc) != pc) {
        return true;
    }
    let mut instructions = program.instructions(pc);
    let Some(Instruction::Load { rd, .. }) = instructions.next() else { return false };
    for instruction in instructions.take(LOOK_AHEAD) {
        let is_read = instruction.reads().iter().any(|register| register == rd);
        match instruction {
            Instruction::Store { address, .. } if is_read => return address.base() == rd,
            Instruction::Alu { op: AluOp::And | AluOp::Orr, .. } if is_read => return false,
            _ if is_read || instruction.issue_class() == IssueClass::Branch => break,
            _ => {}
        }
    }
    true
}
