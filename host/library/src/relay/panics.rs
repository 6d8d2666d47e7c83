//! Finds each panicking PE a stack. See [`eshmem_contract::panic`].
//!
//! A read of DRAM can pass the core's own write, so a stack there is the last resort.

use std::collections::VecDeque;
use std::ops::Range;

use eshmem_chip::StackBounds;
use eshmem_contract::panic::{STACK_SECTION, STACK_SPARE};
use eshmem_isa::Register;

use super::Relay;
use crate::{ChipError, Ending};

const STACK_ALIGNMENT: u32 = 16;

/// The PEs that have announced a panic and have yet to finish its message.
#[derive(Default)]
pub(super) struct Panics {
    pes: Vec<usize>,
    /// Those of them that need the stack in DRAM. The first has it, and the others wait.
    in_dram: VecDeque<usize>,
}

impl Panics {
    pub fn are_under_way(&self) -> bool {
        !self.pes.is_empty()
    }
}

impl Relay<'_> {
    pub(super) fn begin_panic(&mut self, pe: usize) -> Result<(), ChipError> {
        if self.panics.pes.contains(&pe) {
            return self.core(pe).set_halted(false);
        }
        self.panics.pes.push(pe);
        self.end_run(Ending::Panic { pe });

        let bytes = (self.stack_in_dram(pe).len() as u32).saturating_sub(STACK_SPARE);
        let Some(map) = self.pes[pe].program.layout(self.pes.len()) else { return Ok(()) };
        let mut word = |address: Option<u32>| address.map(|it| self.core(pe).word(it)).transpose();
        let floor = word(map.symmetric_heap_word)?.unwrap_or(0).max(map.pe_state.end);
        let private_bytes = word(map.private_heap_word)?;
        let pointer = self.core(pe).register(Register::SP.number())?;
        let room = |top: u32| top.saturating_sub(floor);
        match private_bytes.map(|bytes| map.stack.start.saturating_sub(bytes).min(pointer)) {
            _ if bytes == 0 => self.core(pe).set_halted(false),
            None if room(pointer) >= bytes => self.core(pe).set_halted(false),
            // Formatting may allocate, so the private heap keeps half of what is to spare.
            Some(heap) if room(heap) >= bytes + STACK_ALIGNMENT => {
                let top = floor + bytes + (room(heap) - bytes) / 2;
                self.resume_on(pe, floor..top - top % STACK_ALIGNMENT)
            }
            _ => {
                self.panics.in_dram.push_back(pe);
                if self.panics.in_dram.len() == 1 { self.resume_in_dram(pe) } else { Ok(()) }
            }
        }
    }

    /// Forgets the PEs that have finished, and hands the stack in DRAM on.
    pub(super) fn follow_panics(&mut self) -> Result<(), ChipError> {
        let holder = self.panics.in_dram.front().copied();
        let is_unfinished = |pe: &usize| self.pes[*pe].finished.is_none();
        self.panics.pes.retain(is_unfinished);
        self.panics.in_dram.retain(is_unfinished);
        match self.panics.in_dram.front() {
            Some(&next) if Some(next) != holder => self.resume_in_dram(next),
            _ => Ok(()),
        }
    }

    fn stack_in_dram(&self, pe: usize) -> Range<u32> {
        let section = self.pes[pe].program.section(&[STACK_SECTION]);
        section.map_or(0..0, |it| it.address..it.address.saturating_add(it.size))
    }

    fn resume_in_dram(&mut self, pe: usize) -> Result<(), ChipError> {
        self.resume_on(pe, self.stack_in_dram(pe))
    }

    fn resume_on(&mut self, pe: usize, stack: Range<u32>) -> Result<(), ChipError> {
        if let Some(inside) = self.chip.inspect() {
            let bounds =
                StackBounds { reserve: stack.start, floor: stack.start, ..Default::default() };
            inside.guard_stack(pe, bounds);
        }
        self.core(pe).set_register(Register::SP.number(), stack.end)?;
        self.core(pe).set_halted(false)
    }
}
