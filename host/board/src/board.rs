//! The board as a [`Chip`].

use std::time::Duration;

use eshmem_contract::memory::{CLOCK_HZ, CORE_ID_SHIFT};
use eshmem_host::{Chip, ChipError, Event, Mesh};
use eshmem_isa::Special;

use crate::BoardError;
use crate::driver::Driver;
use crate::kernel::{Kernel, Linux};
use crate::memory::Memory;

/// How long a write may be on its way. The mesh has no fence and lets a read pass a write, so
/// time is all that keeps a core just resumed from looking halted, and being served twice. This
/// is 12,000 cycles, over 20 times the wait of a write to DRAM when all 16 cores compete.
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
    kernel: Box<dyn Kernel>,
    /// Exists only after a good reset, so that nothing is touched before one.
    memory: Option<Memory>,
    driver: Driver,
    /// Whether the host has written to a register since the last reset.
    may_be_running: bool,
    /// For each core, whether the host knows it to be halted.
    halted: Vec<bool>,
    /// When the host's last write to SRAM or DRAM has surely landed.
    data_settled_at: Duration,
    /// When a core last needed the host, which makes it likely to do so again soon.
    busy_at: Duration,
}

impl Board {
    /// Finds the driver and takes the chip, or fails at once if another run has it.
    pub fn open() -> Result<Self, BoardError> {
        Self::with_kernel(Box::new(Linux::default()))
    }

    #[doc(hidden)]
    pub fn with_kernel(kernel: Box<dyn Kernel>) -> Result<Self, BoardError> {
        let driver = Driver::open(&*kernel)?;
        let (halted, now) = (vec![false; driver.mesh.cores()], kernel.now());
        Ok(Self {
            kernel,
            memory: None,
            driver,
            may_be_running: false,
            halted,
            data_settled_at: now,
            busy_at: now,
        })
    }

    fn reset_and_check(&mut self) -> Result<(), BoardError> {
        self.memory = None;
        self.driver.reset(&*self.kernel)?;
        self.may_be_running = false;
        self.halted.fill(false);
        self.memory = Some(Memory::map(&self.driver)?);
        (0..self.halted.len()).try_for_each(|core| {
            let id = self.driver.mesh.core_id(core);
            let problem = match self.register(core, Special::COREID) {
                Ok(found) if found & 0xFFF == id => return Ok(()),
                Ok(found) => format!("core {id:#05x} gives its id as {found:#x}"),
                Err(BoardError::Bus { .. }) => format!("core {id:#05x} does not answer"),
                Err(other) => return Err(other),
            };
            self.memory = None;
            Err(BoardError::ResetFailed(problem))
        })
    }

    fn load(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), BoardError> {
        let area = self.memory.as_mut().ok_or(BoardError::NotReset)?.area(address, bytes.len())?;
        pause_until(&*self.kernel, area.settled_at);
        area.read(address, bytes).map_err(|_| self.lose_contact(address))
    }

    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), BoardError> {
        let area = self.memory.as_mut().ok_or(BoardError::NotReset)?.area(address, bytes.len())?;
        let registers_of = area.registers_of;
        if registers_of.is_some() {
            // This may set a core going, which must find all that the host has written.
            pause_until(&*self.kernel, self.data_settled_at);
            self.may_be_running = true;
        }
        let written = area.write(address, bytes);
        area.settled_at = self.kernel.now() + SETTLING;
        match registers_of {
            None => self.data_settled_at = area.settled_at,
            Some(core) if address == self.address(core, Special::DEBUGCMD) => {
                self.halted[core] = bytes.first().is_some_and(|command| command & 1 != 0);
            }
            Some(_) => {}
        }
        written.map_err(|_| self.lose_contact(address))
    }

    fn lose_contact(&mut self, address: u32) -> BoardError {
        self.memory = None;
        if self.driver.is_too_hot() { BoardError::TooHot } else { BoardError::Bus { address } }
    }

    fn address(&self, core: usize, register: Special) -> u32 {
        self.driver.mesh.core_id(core) << CORE_ID_SHIFT | register.offset()
    }

    fn register(&mut self, core: usize, register: Special) -> Result<u32, BoardError> {
        let mut word = [0; 4];
        self.load(self.address(core, register), &mut word).map(|()| u32::from_le_bytes(word))
    }

    /// Whether a core is halted, with no load or fetch still out.
    fn is_halted(&mut self, core: usize) -> Result<bool, BoardError> {
        Ok(self.register(core, Special::DEBUGSTATUS)? & 0b11 == 1)
    }

    fn newly_halted(&mut self) -> Result<Vec<usize>, BoardError> {
        let mut cores = Vec::new();
        for core in 0..self.halted.len() {
            if !self.halted[core] && self.is_halted(core)? {
                self.halted[core] = true;
                cores.push(core);
            }
        }
        Ok(cores)
    }

    /// Tells every core to halt, and returns whether all have.
    fn halt_all(&mut self) -> Result<bool, BoardError> {
        for core in 0..self.halted.len() {
            self.store(self.address(core, Special::DEBUGCMD), &1_u32.to_le_bytes())?;
        }
        let deadline = self.kernel.now() + HALTING;
        for core in 0..self.halted.len() {
            while !self.is_halted(core)? {
                if self.kernel.now() >= deadline {
                    return Ok(false);
                }
                self.kernel.pause(SLOWEST_POLL);
            }
        }
        Ok(true)
    }
}

fn pause_until(kernel: &dyn Kernel, time: Duration) {
    if let Some(rest) = time.checked_sub(kernel.now()) {
        kernel.pause(rest);
    }
}

impl Chip for Board {
    fn mesh(&self) -> Mesh {
        self.driver.mesh
    }

    fn reset(&mut self) -> Result<(), ChipError> {
        Ok(self.reset_and_check()?)
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), ChipError> {
        Ok(self.load(address, bytes)?)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        Ok(self.store(address, bytes)?)
    }

    fn wait(&mut self, max_cycles: u64) -> Result<Event, ChipError> {
        let budget = Duration::from_micros(max_cycles.div_ceil(CYCLES_PER_MICROSECOND));
        let deadline = self.kernel.now() + budget;
        loop {
            // Reading the clock first gives the cores one more look, however late the host is.
            let now = self.kernel.now();
            let cores = self.newly_halted()?;
            if !cores.is_empty() {
                // What they wrote before halting may still be on its way.
                self.kernel.pause(SETTLING);
                self.busy_at = self.kernel.now();
                return Ok(Event::Halted(cores));
            } else if now >= deadline {
                return Ok(Event::TimePassed);
            }
            // Each look loads the mesh, so a program that has been quiet gets few.
            let interval = ((now - self.busy_at) / 4).clamp(SETTLING, SLOWEST_POLL);
            self.kernel.pause(interval.min(deadline - now));
        }
    }

    fn now(&self) -> u64 {
        self.kernel.now().as_micros() as u64 * CYCLES_PER_MICROSECOND
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        if self.may_be_running && !self.halt_all().unwrap_or(false) {
            log::debug!("not every core has halted, so the chip is reset");
            if let Err(error) = self.driver.reset(&*self.kernel) {
                log::debug!("{error}");
            }
        }
    }
}
