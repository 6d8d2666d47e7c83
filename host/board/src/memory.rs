//! The chip's address space, as a window for each SRAM, each page of registers, and DRAM.

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

use crate::BoardError;
use crate::driver::Driver;
use crate::kernel::{BusError, Window};

const REGISTERS: u32 = 0xF_0000;
const REGISTERS_SIZE: u32 = 0x800;

/// Sorted by address. No window has a hole, since the old driver would let an access through.
pub struct Memory(Vec<Area>);

/// What an address leads to. Cores go by their index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Dram,
    Sram(usize),
    Registers(usize),
}

pub struct Area {
    pub target: Target,
    address: u32,
    size: u32,
    window: Box<dyn Window>,
}

impl Memory {
    pub fn map(driver: &Driver) -> Result<Self, BoardError> {
        let mut areas = vec![Area::map(driver, Target::Dram)?];
        for core in 0..driver.mesh.cores() {
            areas.push(Area::map(driver, Target::Sram(core))?);
            areas.push(Area::map(driver, Target::Registers(core))?);
        }
        areas.sort_by_key(|area| area.address);
        Ok(Self(areas))
    }

    /// The area that holds all of an access.
    pub fn area(&mut self, address: u32, length: usize) -> Result<&mut Area, BoardError> {
        let after = self.0.partition_point(|area| area.address <= address);
        let is_words = address.is_multiple_of(4) && length.is_multiple_of(4);
        let holds = |area: &&mut Area| {
            u64::from(address - area.address) + length as u64 <= area.size.into()
                && (is_words || !matches!(area.target, Target::Registers(_)))
        };
        self.0[..after].last_mut().filter(holds).ok_or(BoardError::BadAccess { address, length })
    }
}

impl Area {
    pub fn map(driver: &Driver, target: Target) -> Result<Self, BoardError> {
        let base = |core| driver.mesh.core_id(core) << CORE_ID_SHIFT;
        let (address, size) = match target {
            Target::Dram => (DRAM_BASE, DRAM_SIZE),
            Target::Sram(core) => (base(core), SRAM_SIZE),
            Target::Registers(core) => (base(core) + REGISTERS, REGISTERS_SIZE),
        };
        let offset = if target == Target::Dram { driver.dram_offset } else { address };
        let window = driver.device.map(offset, size);
        let window = window.map_err(BoardError::driver("map the chip's memory"))?;
        Ok(Self { target, address, size, window })
    }

    /// Fills the start of `bytes` with one access, and says how many that was.
    pub fn read_some(&mut self, address: u32, bytes: &mut [u8]) -> Result<usize, BusError> {
        let offset = address - self.address;
        let word = self.window.read(offset & !3)?.to_le_bytes();
        let wanted = &word[offset as usize % 4..];
        let count = wanted.len().min(bytes.len());
        bytes[..count].copy_from_slice(&wanted[..count]);
        Ok(count)
    }

    /// Writes the start of `bytes` with one access, and says how many that was.
    pub fn write_some(&mut self, address: u32, bytes: &[u8]) -> Result<usize, BusError> {
        let offset = address - self.address;
        match bytes.first_chunk().filter(|_| offset.is_multiple_of(4)) {
            Some(&word) => self.window.write(offset, u32::from_le_bytes(word)).map(|()| 4),
            None => self.window.write_byte(offset, bytes[0]).map(|()| 1),
        }
    }
}
