//! The chip's address space, as a window for each SRAM, each page of registers, and DRAM.

use std::time::Duration;

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

use crate::BoardError;
use crate::driver::Driver;
use crate::kernel::{BusError, Window};

const REGISTERS: u32 = 0xF_0000;
const REGISTERS_SIZE: u32 = 0x800;

/// Sorted by address. No window has a hole, since the old driver would let an access through.
pub struct Memory(Vec<Area>);

pub struct Area {
    address: u32,
    size: u32,
    window: Box<dyn Window>,
    /// The core whose registers these are.
    pub registers_of: Option<usize>,
    /// When the host's last write here has surely landed.
    pub settled_at: Duration,
}

impl Memory {
    pub fn map(driver: &Driver) -> Result<Self, BoardError> {
        let area = |address, offset, size, registers_of| {
            let window = driver.device.map(offset, size);
            let window = window.map_err(BoardError::driver("map the chip's memory"))?;
            Ok(Area { address, size, window, registers_of, settled_at: Duration::ZERO })
        };
        let mut areas = vec![area(DRAM_BASE, driver.dram_offset, DRAM_SIZE, None)?];
        for core in 0..driver.mesh.cores() {
            let base = driver.mesh.core_id(core) << CORE_ID_SHIFT;
            areas.push(area(base, base, SRAM_SIZE, None)?);
            areas.push(area(base + REGISTERS, base + REGISTERS, REGISTERS_SIZE, Some(core))?);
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
                && (is_words || area.registers_of.is_none())
        };
        self.0[..after].last_mut().filter(holds).ok_or(BoardError::BadAccess { address, length })
    }
}

impl Area {
    pub fn read(&mut self, address: u32, mut bytes: &mut [u8]) -> Result<(), BusError> {
        let mut offset = address - self.address;
        while !bytes.is_empty() {
            let word = self.window.read(offset & !3)?.to_le_bytes();
            let wanted = &word[offset as usize % 4..];
            let (part, rest) = bytes.split_at_mut(wanted.len().min(bytes.len()));
            part.copy_from_slice(&wanted[..part.len()]);
            (offset, bytes) = (offset + part.len() as u32, rest);
        }
        Ok(())
    }

    pub fn write(&mut self, address: u32, mut bytes: &[u8]) -> Result<(), BusError> {
        let mut offset = address - self.address;
        while let Some(&byte) = bytes.first() {
            let length = match bytes.first_chunk().filter(|_| offset.is_multiple_of(4)) {
                Some(&word) => self.window.write(offset, u32::from_le_bytes(word)).map(|()| 4)?,
                None => self.window.write_byte(offset, byte).map(|()| 1)?,
            };
            (offset, bytes) = (offset + length, &bytes[length as usize..]);
        }
        Ok(())
    }
}
