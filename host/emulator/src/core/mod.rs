//! A processor with its SRAM, running *private* instructions: those that touch nothing else.
//!
//! Any other instruction is *public*. The core stops before it, and the chip performs it when its
//! cycle comes.

mod ahead;
mod blocks;
mod ledger;
mod probes;
mod step;
mod stride;
mod thread;
mod trail;

pub(crate) use blocks::Code;
pub(crate) use step::{Public, Step};
pub(crate) use trail::{Calls, access};

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::Special;

use crate::Detail;
use crate::agenda::NEVER;
use crate::counters::Count;
use crate::cpu::{Clock, Cpu, config, interrupt, status};
use crate::memory::{Sram, bank};

/// What keeps a core from issuing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    Nothing,
    /// The first interrupt after reset.
    Start,
    /// An interrupt, after IDLE.
    Interrupt,
    /// Room in the mesh for a store.
    Room,
    /// The reply to a load into this register.
    Load(u8),
    /// The reply to a fetch of this line.
    Fetch(u32),
}

/// The order of fields keeps those in most use within few of the host's cache lines.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Core {
    pub sram: Sram,
    pub wait: Wait,
    pub halted: bool,
    /// Whether a DMA channel may be at work, so that a MOVFS would pause it.
    pub may_have_dma: bool,
    /// Whether a timer has been written since CONFIG last was.
    pub has_fresh_timer: bool,
    /// MEMPROTECT.
    pub protected_pages: u32,
    pub id: u32,
    /// When the chip last changed something that decides what issues next.
    changed_at: u64,
    /// The latest cycle in which the mesh took each bank.
    bank_taken: [u64; 4],
    /// The cycle and bank of the latest load or store that the plain stepper ran.
    last_access: (u64, usize),
    ahead: ahead::Ahead,
    pub cpu: Cpu,
    pub clock: Clock,
    pub trail: trail::Trail,
    /// Skipped cycles of its present rest, which it counts when it resumes.
    pub uncounted: u64,
    pub probes: probes::Probes,
    index: blocks::Index,
    checkpoint: ahead::Checkpoint,
    spin: ahead::Spin,
}

/// A bit for each bank that an instruction at `pc` may lie in.
#[inline(always)]
fn code_banks(pc: u32) -> u8 {
    if pc < SRAM_SIZE { 1 << bank(pc) | 1 << bank(pc + 2) } else { 0 }
}

impl Core {
    pub fn new(id: u32, seed: u64, detail: Detail) -> Self {
        let seed = seed ^ u64::from(id) << 44;
        Self {
            cpu: Cpu::new(seed),
            clock: Clock::new(),
            sram: Sram::new(seed),
            trail: trail::Trail::new(detail),
            uncounted: 0,
            id,
            wait: Wait::Start,
            halted: false,
            may_have_dma: false,
            has_fresh_timer: false,
            protected_pages: 0,
            changed_at: 0,
            bank_taken: [NEVER; 4],

            last_access: (NEVER, 0),
            ahead: ahead::Ahead::default(),
            checkpoint: ahead::Checkpoint {
                cpu: Cpu::new(seed),
                clock: Clock::new(),
                last_access: (NEVER, 0),
            },
            spin: ahead::Spin::default(),
            probes: probes::Probes::default(),
            index: blocks::Index::default(),
        }
    }

    /// Resets the processor, keeping r0 to r63 and SRAM.
    pub fn reset(&mut self) {
        let registers = self.cpu.registers;
        self.cpu = Cpu::new(0);
        self.cpu.registers = registers;
        self.clock.pipeline.truncates = false;
        self.protected_pages = 0;
        self.uncounted = 0;
        self.wait = Wait::Start;
        self.halted = false;
    }

    pub fn is_running(&self) -> bool {
        self.wait == Wait::Nothing && !self.halted
    }

    /// Whether only an interrupt or the host can make it go on.
    pub fn is_resting(&self) -> bool {
        self.halted || matches!(self.wait, Wait::Start | Wait::Interrupt)
    }

    /// The global form of an address that this core uses.
    pub fn globalise(&self, address: u32) -> u32 {
        if address >> 20 == 0 { self.id << 20 | address } else { address }
    }

    pub fn is_protected(&self, address: u32) -> bool {
        self.protected_pages >> (address % SRAM_SIZE / 0x1000) & 1 != 0
    }

    /// Notes that registers or code change at `cycle`, to which the core has been brought.
    pub fn note_change(&mut self, cycle: u64) {
        self.changed_at = cycle;
    }

    /// The mesh takes the bank of `address` for `cycle`.
    #[inline(always)]
    pub fn yield_bank(&mut self, address: u32, cycle: u64) {
        self.bank_taken[bank(address)] = cycle;

        if self.is_running() && self.code_banks() >> bank(address) & 1 != 0 {
            self.changed_at = cycle;
            self.clock.lose_fetch(cycle);
        }
    }

    pub fn is_bank_taken(&self, address: u32, cycle: u64) -> bool {
        self.bank_taken[bank(address)] == cycle
    }

    /// Whether the processor uses the bank of `address` in `cycle`, which it has just finished.
    pub fn uses_bank(&self, address: u32, cycle: u64) -> bool {
        let fetches = self.is_running() && self.code_banks() >> bank(address) & 1 != 0;
        self.last_access == (cycle, bank(address)) || fetches && self.clock.is_fetching(cycle)
    }

    /// A bit for each bank that the next instruction may lie in.
    #[inline(always)]
    fn code_banks(&self) -> u8 {
        code_banks(self.cpu.pc)
    }

    /// Reads what an access to `address` from the mesh will need. The value means nothing.
    #[inline(always)]
    pub fn touch_for_access(&self, address: u32) -> u64 {
        self.sram.read(address, 1) ^ self.bank_taken[3] ^ u64::from(self.cpu.pc)
    }

    /// Reads what the core's next turn will need. The value means nothing.
    #[inline(always)]
    pub fn touch_for_turn(&self) -> u64 {
        let registers = u64::from(self.cpu.get(0) ^ self.cpu.get(16));
        self.touch_for_access(self.cpu.pc)
            ^ registers
            ^ self.clock.cycle
            ^ self.clock.counts[Count::Fetch]
    }

    /// Sends the processor to `pc`, from outside.
    pub fn redirect(&mut self, pc: u32) {
        self.cpu.pc = pc;
        self.cpu.remote_lines = Default::default();
    }

    /// Ends a wait, counting the cycles before `cycle` as `cause`.
    pub fn resume(&mut self, cycle: u64, cause: Count) {
        self.wait = Wait::Nothing;
        self.clock.counts[cause] += std::mem::take(&mut self.uncounted);
        self.clock.wait_until(cycle, cause);
    }

    /// A special register that only the processor changes, if this is one.
    pub fn read_private(&self, special: Special) -> Option<u32> {
        let cpu = &self.cpu;
        Some(match special {
            Special::CONFIG => cpu.config,
            Special::STATUS => cpu.read_status(),
            Special::PC => cpu.pc,
            Special::LC => cpu.loop_count,
            Special::LS => cpu.loop_start,
            Special::LE => cpu.loop_end,
            Special::IRET => cpu.iret,
            Special::IMASK => cpu.imask,
            Special::IPEND => cpu.ipend,
            Special::COREID => self.id,
            _ => return None,
        })
    }

    /// Whether the rest of the chip need not know of this write.
    pub fn is_private_write(&self, special: Special, value: u32) -> bool {
        match special {
            Special::CONFIG => {
                let changes = value ^ self.cpu.config;
                changes & (config::TIMER_MODES | config::PAUSE_DMA) == 0 && !self.has_fresh_timer
            }
            Special::STATUS => (value ^ self.cpu.status) & status::WAND == 0,
            Special::LC | Special::LS | Special::LE | Special::IRET => true,
            _ => false,
        }
    }

    /// Writes a special register, if it is one of the processor's.
    pub fn write_special(&mut self, special: Special, value: u32) {
        let cpu = &mut self.cpu;
        match special {
            Special::CONFIG => {
                cpu.config = value;
                self.clock.pipeline.truncates = value & config::TRUNCATE != 0;
            }
            Special::STATUS => cpu.write_status(value, status::PROTECTED),
            Special::FSTATUS => cpu.write_status(value, 0),
            Special::LC => (cpu.loop_count, cpu.loop_checked) = (value, false),
            Special::LS => (cpu.loop_start, cpu.loop_checked) = (value, false),
            Special::LE => (cpu.loop_end, cpu.loop_checked) = (value, false),
            Special::IRET => cpu.iret = value,
            Special::IMASK => cpu.imask = value,
            Special::ILAT => cpu.ilat = value & interrupt::ALL,
            Special::ILATST => cpu.ilat |= value & interrupt::ALL,
            Special::ILATCL => cpu.ilat &= !value,
            Special::IPEND => cpu.ipend = value & interrupt::ALL,
            Special::MEMPROTECT => self.protected_pages = value & 0xFF,
            Special::PC => self.redirect(value),
            _ => {}
        }
    }
}
