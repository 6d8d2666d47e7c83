//! Memory and registers as one core sees them.

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_isa::{Register, Special};

use crate::{Chip, ChipError, Mesh};

/// The kind of memory that an address leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    /// The SRAM of whichever core uses the address.
    Local,
    /// The SRAM of the core with this id.
    Core(u32),
    Dram,
}

impl Region {
    pub fn of(address: u32) -> Self {
        match address >> CORE_ID_SHIFT {
            0 => Self::Local,
            _ if address.wrapping_sub(DRAM_BASE) < DRAM_SIZE => Self::Dram,
            id => Self::Core(id),
        }
    }

    /// The address after its last byte.
    pub fn end(self) -> u32 {
        match self {
            Self::Local => SRAM_SIZE,
            Self::Core(id) => (id << CORE_ID_SHIFT) + SRAM_SIZE,
            Self::Dram => DRAM_BASE + DRAM_SIZE,
        }
    }
}

/// Whether `mesh` has memory for all of the `length` bytes at `address`.
pub(crate) fn is_mapped(mesh: Mesh, address: u32, length: u64) -> bool {
    let region = Region::of(address);
    let exists = !matches!(region, Region::Core(id) if mesh.index_of(id).is_none());
    exists && u64::from(address) + length <= region.end().into()
}

/// One core of a chip. Its local addresses lead to its own SRAM and registers.
pub(crate) struct Core<'a> {
    pub chip: &'a mut dyn Chip,
    pub index: usize,
}

impl Core<'_> {
    pub fn global(&self, address: u32) -> u32 {
        match Region::of(address) {
            Region::Local => self.chip.mesh().core_id(self.index) << CORE_ID_SHIFT | address,
            _ => address,
        }
    }

    /// The bytes at an address that the program gave, unless there is no memory there.
    pub fn read(&mut self, address: u32, length: u64) -> Result<Option<Vec<u8>>, ChipError> {
        if length == 0 {
            return Ok(Some(Vec::new()));
        }
        if !is_mapped(self.chip.mesh(), address, length) {
            return Ok(None);
        }
        let mut bytes = vec![0; length as usize];
        self.chip.read(self.global(address), &mut bytes).map(|()| Some(bytes))
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        if bytes.is_empty() { Ok(()) } else { self.chip.write(self.global(address), bytes) }
    }

    pub fn register(&mut self, number: u8) -> Result<u32, ChipError> {
        self.word(Register::new(number).offset())
    }

    /// r0 to r3, which hold the operands of a TRAP.
    pub fn operands(&mut self) -> Result<[u32; 4], ChipError> {
        Ok([self.register(0)?, self.register(1)?, self.register(2)?, self.register(3)?])
    }

    pub fn set_register(&mut self, number: u8, value: u32) -> Result<(), ChipError> {
        self.write(Register::new(number).offset(), &value.to_le_bytes())
    }

    pub fn special(&mut self, special: Special) -> Result<u32, ChipError> {
        self.word(special.offset())
    }

    /// Raises the interrupt whose vector is at address 0.
    pub fn start(&mut self) -> Result<(), ChipError> {
        self.write(Special::ILATST.offset(), &1_u32.to_le_bytes())
    }

    /// Stops it, and puts its registers back as after a reset of the chip.
    pub fn reset(&mut self) -> Result<(), ChipError> {
        self.set_halted(true)?;
        self.write(Special::RESETCORE.offset(), &1_u32.to_le_bytes())?;
        self.write(Special::RESETCORE.offset(), &0_u32.to_le_bytes())?;
        self.set_halted(false)
    }

    pub fn set_halted(&mut self, is_halted: bool) -> Result<(), ChipError> {
        self.write(Special::DEBUGCMD.offset(), &u32::from(is_halted).to_le_bytes())
    }

    pub fn word(&mut self, offset: u32) -> Result<u32, ChipError> {
        let mut bytes = [0; 4];
        self.chip.read(self.global(offset), &mut bytes).map(|()| u32::from_le_bytes(bytes))
    }
}

/// `words` as the cores store them.
pub(crate) fn little_endian(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
