//! Single reads and writes, tried again when they time out.
//!
//! The FPGA serves the cores' reads of DRAM before the host's accesses, and gives up on an access
//! that has waited too long. So one bus error does not mean that the chip is gone.

use std::time::Duration;

use crate::BoardError;
use crate::driver::Driver;
use crate::kernel::{BusError, Kernel};
use crate::memory::{Area, Memory, Target};

/// How long the host goes on trying one access.
pub const PATIENCE: Duration = Duration::from_secs(1);

/// The pause after an access has timed out. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// How often the host has had to do something again, since the board was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retries {
    /// Accesses that timed out.
    pub timeouts: u64,
    /// Writes that were lost or very late, and so were sent again.
    pub resent_writes: u64,
}

pub struct Bus {
    pub kernel: Box<dyn Kernel>,
    /// Exists only after a good reset, so that nothing is touched before one.
    memory: Option<Memory>,
    pub driver: Driver,
    pub retries: Retries,
}

impl Bus {
    pub fn open(kernel: Box<dyn Kernel>) -> Result<Self, BoardError> {
        let driver = Driver::open(&*kernel)?;
        Ok(Self { kernel, memory: None, driver, retries: Retries::default() })
    }

    /// Resets the chip, and refuses every access until [`connect`](Self::connect).
    pub fn reset(&mut self) -> Result<(), BoardError> {
        self.disconnect();
        self.driver.reset(&*self.kernel)
    }

    pub fn connect(&mut self) -> Result<(), BoardError> {
        Memory::map(&self.driver).map(|memory| self.memory = Some(memory))
    }

    pub fn disconnect(&mut self) {
        self.memory = None;
    }

    /// What all of an access leads to.
    pub fn target(&mut self, address: u32, length: usize) -> Result<Target, BoardError> {
        Ok(self.area(address, length)?.target)
    }

    pub fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), BoardError> {
        self.transfer(address, bytes.len(), |area, done| {
            area.read_some(address + done as u32, &mut bytes[done..])
        })
    }

    /// Sends a write on its way. It can land late, or never.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), BoardError> {
        self.transfer(address, bytes.len(), |area, done| {
            area.write_some(address + done as u32, &bytes[done..])
        })
    }

    /// Like [`write`](Self::write), for a word that must not land twice: after a bus error, it may
    /// have landed or not.
    pub fn write_once(&mut self, address: u32, word: u32) -> Result<(), BoardError> {
        match self.area(address, 4)?.write_some(address, &word.to_le_bytes()) {
            Ok(_) => Ok(()),
            Err(BusError) => self.recover(address),
        }
    }

    pub fn pause_until(&self, time: Duration) {
        if let Some(rest) = time.checked_sub(self.kernel.now()) {
            self.kernel.pause(rest);
        }
    }

    fn area(&mut self, address: u32, length: usize) -> Result<&mut Area, BoardError> {
        self.memory.as_mut().ok_or(BoardError::NotReset)?.area(address, length)
    }

    /// Calls `access` with the bytes done so far, until it has done all `length`.
    fn transfer(
        &mut self,
        address: u32,
        length: usize,
        mut access: impl FnMut(&mut Area, usize) -> Result<usize, BusError>,
    ) -> Result<(), BoardError> {
        let (mut done, mut pause, mut deadline) = (0, FIRST_PAUSE, None);
        loop {
            let area = self.area(address, length)?;
            while done < length
                && let Ok(count) = access(area, done)
            {
                (done, pause, deadline) = (done + count, FIRST_PAUSE, None);
            }
            if done == length {
                return Ok(());
            }
            let (address, now) = (address + done as u32, self.kernel.now());
            self.recover(address & !3)?;
            if now >= *deadline.get_or_insert(now + PATIENCE) {
                self.disconnect();
                return Err(BoardError::Bus { address });
            }
            self.kernel.pause(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// A bus error spoils its window, so the area around the word at `address` is mapped again.
    fn recover(&mut self, address: u32) -> Result<(), BoardError> {
        self.retries.timeouts += 1;
        if self.driver.is_too_hot() {
            self.disconnect();
            return Err(BoardError::TooHot);
        }
        let target = self.target(address, 4)?;
        *self.area(address, 4)? = Area::map(&self.driver, target)?;
        Ok(())
    }
}
