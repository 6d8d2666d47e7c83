//! The chip as its host sees it.

use std::sync::Arc;

use crate::chip::Chip;
use crate::mesh::{OFFSET_MASK, Target};
use crate::{AccessError, Counters, Detail, Fault, Mesh, OutsideDram};

/// No run goes past this cycle, so that sums of cycles cannot overflow.
pub(crate) const END_OF_TIME: u64 = 1 << 60;

/// How to emulate.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// A seed for extra delays, reorderings and staggered starts, all legal on the chip.
    pub chaos: Option<u64>,
    /// Holds every write to DRAM back, so that a read can pass it even if both come from one core.
    /// A board does that rarely; this does it nearly always.
    pub weak_dram: bool,
    /// Steps every core one instruction at a time. That is far slower and gives the same cycles.
    /// It does not notice spinning cores, so they run until the budget is spent.
    pub plain_stepper: bool,
    /// Which events to keep for [`Emulator::take_events`].
    pub detail: Detail,
}

/// Why [`Emulator::run`] has returned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// These cores have newly halted in TRAP or a breakpoint, and their stores have landed. Writing
    /// 0 to DEBUGCMD resumes one, [`HOST_SERVICE`](crate::timing::HOST_SERVICE) cycles after it
    /// halted at the soonest.
    Halted(Vec<usize>),
    /// A core has faulted and stays halted. The others can go on.
    Fault {
        /// Its index.
        core: usize,
        /// What it did.
        fault: Fault,
    },
    /// Nothing can change without the host: each core is halted, idle or spins on its own memory.
    Stuck,
    /// The cycles asked for have passed.
    BudgetSpent,
}

/// A mesh of cores with shared DRAM.
///
/// Cores are named by their index in the [`Mesh`]; methods panic on one beyond it. SRAM, DRAM and
/// r0 to r63 start out as junk, and each core sleeps until its first interrupt. A clone goes on
/// exactly as the original would.
#[derive(Clone)]
pub struct Emulator {
    pub(crate) chip: Chip,
    options: Options,
}

impl Emulator {
    /// A chip just after reset.
    pub fn new(mesh: Mesh, options: Options) -> Self {
        Self { chip: Chip::new(mesh, &options), options }
    }

    /// Resets the chip and the clock. DRAM keeps its contents.
    pub fn reset(&mut self) {
        let fresh = Chip::new(self.chip.mesh, &self.options);
        self.chip.dram = std::mem::replace(&mut self.chip, fresh).dram;
    }

    /// Uses `dram` from now on, which others may change at any time. Clones share it.
    pub fn use_dram(&mut self, dram: Arc<dyn OutsideDram>) {
        self.chip.dram.outside = Some(dram);
    }

    /// The mesh's shape.
    pub fn mesh(&self) -> Mesh {
        self.chip.mesh
    }

    /// Cycles since reset. The host's accesses happen between cycles.
    pub fn now(&self) -> u64 {
        self.chip.time()
    }

    /// Those of them that took no work, since cores only repeated their polls beside a sleeping one.
    pub fn skipped_cycles(&self) -> u64 {
        self.chip.skipped
    }

    /// Runs for at most `max_cycles`.
    pub fn run(&mut self, max_cycles: u64) -> Stop {
        let chip = &mut self.chip;
        chip.allow_for_outside_writes();
        if !chip.run(chip.now.saturating_add(max_cycles).min(END_OF_TIME - chip.skipped)) {
            Stop::Stuck
        } else if !chip.halted.is_empty() {
            Stop::Halted(std::mem::take(&mut chip.halted))
        } else if let Some((core, fault)) = chip.faults.pop_front() {
            Stop::Fault { core, fault }
        } else {
            Stop::BudgetSpent
        }
    }

    /// What `core` has done so far.
    pub fn counters(&mut self, core: usize) -> Counters {
        self.chip.reach(core, self.chip.now);
        Counters::from(&self.chip.nodes[core].core.clock.counts)
    }

    /// The last misaligned access, SWI or UNIMPL for which `core` raised the software exception.
    pub fn exception(&self, core: usize) -> Option<Fault> {
        self.chip.nodes[core].exception
    }

    /// Reads from a global address. Registers that are reserved or only for writing give 0.
    pub fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), AccessError> {
        let Some(target) = self.target(address, bytes.len())? else { return Ok(()) };
        let chip = &mut self.chip;
        if let Target::Sram(node) | Target::Register(node) = target {
            chip.reach(node, chip.now);
        }
        for (address, range) in pieces(address, bytes.len(), target) {
            let length = range.len() as u32;
            let data = match target {
                Target::Sram(node) => chip.nodes[node].core.sram.read(address, length),
                Target::Register(node) => {
                    chip.read_register(node, address & OFFSET_MASK).unwrap_or(0).into()
                }
                Target::Dram => chip.dram.read(address, length),
            };
            bytes[range].copy_from_slice(&data.to_le_bytes()[..length as usize]);
        }
        Ok(())
    }

    /// Writes to a global address. A write to a register has its effect.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), AccessError> {
        let Some(target) = self.target(address, bytes.len())? else { return Ok(()) };
        let chip = &mut self.chip;
        if let Target::Sram(node) | Target::Register(node) = target {
            chip.disturb(node, chip.now);
        }
        for (address, range) in pieces(address, bytes.len(), target) {
            let length = range.len() as u32;
            let mut data = [0; 8];
            data[..range.len()].copy_from_slice(&bytes[range]);
            let data = u64::from_le_bytes(data);
            match target {
                Target::Sram(node) => chip.nodes[node].core.sram.write(address, length, data),
                Target::Register(node) => {
                    chip.write_register(node, address & OFFSET_MASK, data as u32)
                }
                Target::Dram => chip.write_dram_from_outside(address, length, data),
            }
        }
        Ok(())
    }

    /// What a whole range of addresses lies in, unless it is empty.
    fn target(&self, address: u32, length: usize) -> Result<Option<Target>, AccessError> {
        if length == 0 {
            return Ok(None);
        }
        let mesh = self.chip.mesh;
        let target = mesh.target(address).ok_or(AccessError::Unmapped { address })?;
        let last = address.saturating_add(u32::try_from(length - 1).unwrap_or(u32::MAX));
        if mesh.target(last) != Some(target) {
            return Err(AccessError::Unmapped { address: last });
        }
        let is_whole_words = address.is_multiple_of(4) && length.is_multiple_of(4);
        if matches!(target, Target::Register(_)) && !is_whole_words {
            return Err(AccessError::RegisterWidth { address });
        }
        Ok(Some(target))
    }
}

/// Cuts an access into registers or lines, giving each one's address and place in the buffer.
fn pieces(
    start: u32,
    length: usize,
    target: Target,
) -> impl Iterator<Item = (u32, std::ops::Range<usize>)> {
    let unit = if matches!(target, Target::Register(_)) { 4 } else { 8 };
    let mut done = 0;
    std::iter::from_fn(move || {
        let address = start + done as u32;
        let range = done..length.min(done + (unit - address % unit) as usize);
        done = range.end;
        (!range.is_empty()).then_some((address, range))
    })
}
