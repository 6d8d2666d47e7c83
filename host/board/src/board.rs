//! The board as a [`Chip`].

use std::path::Path;
use std::time::Duration;

use eshmem_chip::{Chip, ChipError, Event, Mesh};
use eshmem_contract::memory::{CLOCK_HZ, CORE_ID_SHIFT};
use eshmem_isa::Special;

use crate::bus::Bus;
use crate::core::{Core, START};
use crate::kernel::{Kernel, Linux};
use crate::memory::Target;
use crate::{BoardError, Retries};

/// How long a write to DRAM, or one of a core's, may be on its way. This is 12,000 cycles, over 20
/// times the wait of a write to DRAM when all 16 cores compete.
const SETTLING: Duration = Duration::from_micros(20);

/// How long a core may take to halt. One that waits for an answer that never comes never does.
const HALTING: Duration = Duration::from_millis(10);

/// The longest between two looks at the cores.
const SLOWEST_POLL: Duration = Duration::from_millis(1);

const CYCLES_PER_MICROSECOND: u64 = CLOCK_HZ as u64 / 1_000_000;

/// The Epiphany chip of this machine, for one owner at a time. Dropping it halts the cores.
///
/// It counts cycles by the host's clock, and cannot tell a deadlock from a long run.
pub struct Board {
    bus: Bus,
    /// Whether the host has written to a register since the last reset.
    may_be_running: bool,
    cores: Vec<CoreState>,
    /// When the host's last write to DRAM has surely landed.
    dram_settled_at: Duration,
    /// When a core last needed the host, which makes it likely to do so again soon.
    busy_at: Duration,
}

/// What the host knows of a core.
#[derive(Clone, Copy, Default)]
struct CoreState {
    is_started: bool,
    /// Its PC before a start that has yet to be confirmed.
    starting_from: Option<u32>,
    is_halted: bool,
}

impl Board {
    /// Finds the driver and takes the chip, or fails at once if another run has it.
    pub fn open() -> Result<Self, BoardError> {
        Self::with_kernel(Box::new(Linux::default()))
    }

    #[doc(hidden)]
    pub fn with_kernel(kernel: Box<dyn Kernel>) -> Result<Self, BoardError> {
        let bus = Bus::open(kernel)?;
        let (cores, now) = (vec![CoreState::default(); bus.driver.mesh.cores()], bus.kernel.now());
        Ok(Self { bus, may_be_running: false, cores, dram_settled_at: now, busy_at: now })
    }

    /// The eSDK releases that its driver comes with.
    pub fn driver(&self) -> &'static str {
        self.bus.driver.releases()
    }

    /// Its device node, and the offset at which another process can map shared DRAM from it.
    #[doc(hidden)]
    pub fn dram_window(&self) -> (&'static Path, u32) {
        (self.bus.driver.node(), self.bus.driver.dram_offset)
    }

    /// How often the link to the chip has let the host down so far.
    pub fn retries(&self) -> Retries {
        self.bus.retries
    }

    fn reset_and_check(&mut self) -> Result<(), BoardError> {
        self.bus.reset()?;
        self.may_be_running = false;
        self.cores.fill(CoreState::default());
        self.bus.connect()?;
        (0..self.cores.len()).try_for_each(|core| {
            let id = self.mesh().core_id(core);
            let problem = match self.core(core)?.read(Special::COREID) {
                Ok(found) if found & 0xFFF == id => return Ok(()),
                Ok(found) => format!("core {id:#05x} gives its id as {found:#x}"),
                Err(BoardError::Bus { .. }) => format!("core {id:#05x} does not answer"),
                Err(other) => return Err(other),
            };
            self.bus.disconnect();
            Err(BoardError::ResetFailed(problem))
        })
    }

    /// A core, with its start confirmed.
    fn core(&mut self, index: usize) -> Result<Core<'_>, BoardError> {
        let mut core = Core { bus: &mut self.bus, index };
        if let Some(pc) = self.cores[index].starting_from.take() {
            core.confirm_start(pc)?;
        }
        Ok(core)
    }

    /// Whether a core is known not to run.
    fn is_still(&self, core: usize) -> bool {
        self.cores[core].is_halted || !self.cores[core].is_started
    }

    fn load(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), BoardError> {
        match self.bus.target(address, bytes.len())? {
            Target::Dram => self.bus.pause_until(self.dram_settled_at),
            Target::Registers(core) if special(address).is_none() => self.ensure_still(core)?,
            Target::Registers(core) | Target::Sram(core) => _ = self.core(core)?,
        }
        self.bus.read(address, bytes)
    }

    /// From outside, an access to r0 to r63 of a running core can corrupt them.
    fn ensure_still(&mut self, core: usize) -> Result<(), BoardError> {
        if self.cores[core].is_started && !self.core(core)?.is_halted()? {
            return Err(BoardError::Running { core: self.mesh().core_id(core) });
        }
        Ok(())
    }

    /// Unless `is_repeatable`, a running core gets a write only once: if it does not read back, the
    /// core may have acted on it and overwritten it.
    fn store(&mut self, address: u32, bytes: &[u8], is_repeatable: bool) -> Result<(), BoardError> {
        let target = self.bus.target(address, bytes.len())?;
        if target != Target::Dram {
            // This may set a core going, which must find all that the host has written.
            self.bus.pause_until(self.dram_settled_at);
        }
        match target {
            Target::Dram => {
                self.bus.write(address, bytes)?;
                self.dram_settled_at = self.bus.kernel.now() + SETTLING;
                Ok(())
            }
            Target::Sram(core) if is_repeatable || self.is_still(core) => {
                self.core(core)?.write_confirmed(address, bytes)
            }
            Target::Sram(core) => self.send(core, address, bytes),
            Target::Registers(core) if special(address).is_none() => {
                self.ensure_still(core)?;
                self.core(core)?.write_confirmed(address, bytes)
            }
            Target::Registers(core) => {
                self.may_be_running = true;
                let mut words = bytes.as_chunks().0.iter().zip((address..).step_by(4));
                words.try_for_each(|(&word, address)| self.store_special(core, address, word))
            }
        }
    }

    fn store_special(
        &mut self,
        core: usize,
        address: u32,
        word: [u8; 4],
    ) -> Result<(), BoardError> {
        let value = u32::from_le_bytes(word);
        match special(address) {
            Some(Special::DEBUGCMD) => {
                let (halts, mut this) = (value & 1 != 0, self.core(core)?);
                if halts {
                    this.halt()?;
                } else if this.is_halted()? {
                    this.resume()?;
                }
                self.cores[core].is_halted = halts;
            }
            Some(Special::ILATST) if value == START && !self.cores[core].is_started => {
                self.cores[core].starting_from = Some(self.core(core)?.send_start()?);
                self.cores[core].is_started = true;
            }
            Some(Special::RESETCORE) => {
                self.send(core, address, &word)?;
                self.cores[core] = CoreState::default();
            }
            register => {
                self.send(core, address, &word)?;
                self.cores[core].is_started |= register == Some(Special::ILATST);
            }
        }
        Ok(())
    }

    /// Writes once, and waits until that has landed or is lost.
    fn send(&mut self, core: usize, address: u32, bytes: &[u8]) -> Result<(), BoardError> {
        let mut core = self.core(core)?;
        core.bus.write(address, bytes)?;
        core.drain()
    }

    fn newly_halted(&mut self) -> Result<Vec<usize>, BoardError> {
        let mut cores = Vec::new();
        for core in 0..self.cores.len() {
            if !self.cores[core].is_halted && self.core(core)?.is_halted()? {
                self.cores[core].is_halted = true;
                cores.push(core);
            }
        }
        Ok(cores)
    }

    /// Tells every core to halt, and returns whether all have.
    fn halt_all(&mut self) -> Result<bool, BoardError> {
        for core in 0..self.cores.len() {
            if !self.core(core)?.is_halted()? {
                self.core(core)?.halt()?;
            }
        }
        let deadline = self.bus.kernel.now() + HALTING;
        for core in 0..self.cores.len() {
            while !self.core(core)?.is_halted()? {
                if self.bus.kernel.now() >= deadline {
                    return Ok(false);
                }
                self.bus.kernel.pause(SLOWEST_POLL);
            }
        }
        Ok(true)
    }
}

/// The special register at a global address.
fn special(address: u32) -> Option<Special> {
    Special::from_offset(address % (1 << CORE_ID_SHIFT))
}

impl Chip for Board {
    fn mesh(&self) -> Mesh {
        self.bus.driver.mesh
    }

    fn reset(&mut self) -> Result<(), ChipError> {
        Ok(self.reset_and_check()?)
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), ChipError> {
        Ok(self.load(address, bytes)?)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        Ok(self.store(address, bytes, false)?)
    }

    fn write_repeatable(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        Ok(self.store(address, bytes, true)?)
    }

    fn wait(&mut self, max_cycles: u64) -> Result<Event, ChipError> {
        let budget = Duration::from_micros(max_cycles.div_ceil(CYCLES_PER_MICROSECOND));
        let deadline = self.bus.kernel.now() + budget;
        loop {
            // Reading the clock first gives the cores one more look, however late the host is.
            let now = self.bus.kernel.now();
            let cores = self.newly_halted()?;
            if !cores.is_empty() {
                // What they wrote before halting may still be on its way.
                self.bus.kernel.pause(SETTLING);
                self.busy_at = self.bus.kernel.now();
                return Ok(Event::Halted(cores));
            } else if now >= deadline {
                return Ok(Event::TimePassed);
            }
            // Each look loads the mesh, so a program that has been quiet gets few.
            let interval = ((now - self.busy_at) / 4).clamp(SETTLING, SLOWEST_POLL);
            self.bus.kernel.pause(interval.min(deadline - now));
        }
    }

    fn now(&self) -> u64 {
        self.bus.kernel.now().as_micros() as u64 * CYCLES_PER_MICROSECOND
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        if self.may_be_running && !self.halt_all().unwrap_or(false) {
            log::debug!("not every core has halted, so the chip is reset");
            if let Err(error) = self.bus.reset() {
                log::debug!("{error}");
            }
        }
    }
}
