//! The shape of the mesh, and what lies at each global address.

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

const MAX_ROWS: u32 = 63;
/// DRAM is reached by leaving the mesh eastwards, and its addresses begin in this column.
const MAX_COLUMNS: u32 = (DRAM_BASE >> CORE_ID_SHIFT) % 64;
const MAX_CORES: u32 = 1024;
const PARALLELLA_ROW: u32 = 32;
const PARALLELLA_COLUMN: u32 = 8;

/// The part of an address that lies within one core.
pub(crate) const OFFSET_MASK: u32 = (1 << CORE_ID_SHIFT) - 1;
/// Where r0 lies in a core; the special registers follow.
pub(crate) const REGISTERS: u32 = 0xF_0000;
const REGISTERS_END: u32 = 0xF_0800;

/// A rectangle of cores. The default is the Parallella's: 4×4 at core 0x808.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mesh {
    rows: u32,
    columns: u32,
    first_row: u32,
    first_column: u32,
}

/// A mesh that the address map cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a {rows}x{columns} mesh is not possible: choose 1 to {MAX_ROWS} rows and 1 to {MAX_COLUMNS} \
     columns, with at most {MAX_CORES} cores"
)]
pub struct MeshError {
    rows: u32,
    columns: u32,
}

/// What a global address names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Sram(usize),
    Register(usize),
    Dram,
}

impl Default for Mesh {
    fn default() -> Self {
        Self { rows: 4, columns: 4, first_row: PARALLELLA_ROW, first_column: PARALLELLA_COLUMN }
    }
}

impl Mesh {
    /// A mesh at core 0x808, moved north and west as far as it takes to fit the address map and
    /// to lie west of DRAM.
    pub fn new(rows: u32, columns: u32) -> Result<Self, MeshError> {
        let fits = (1..=MAX_ROWS).contains(&rows) && (1..=MAX_COLUMNS).contains(&columns);
        if !fits || rows * columns > MAX_CORES {
            return Err(MeshError { rows, columns });
        }
        let first_row = PARALLELLA_ROW.min(64 - rows);
        let first_column = PARALLELLA_COLUMN.min(MAX_COLUMNS - columns);
        Ok(Self { rows, columns, first_row, first_column })
    }

    /// The number of rows.
    pub fn rows(self) -> u32 {
        self.rows
    }

    /// The number of columns.
    pub fn columns(self) -> u32 {
        self.columns
    }

    /// The number of cores.
    pub fn cores(self) -> usize {
        (self.rows * self.columns) as usize
    }

    /// The id of core `index`, counting row by row from the north-west corner.
    pub fn core_id(self, index: usize) -> u32 {
        let (row, column) = self.position(index);
        (self.first_row + row) * 64 + self.first_column + column
    }

    /// The index of the core with this id, if the mesh has it.
    pub fn index_of(self, core_id: u32) -> Option<usize> {
        let row = (core_id / 64).wrapping_sub(self.first_row);
        let column = (core_id % 64).wrapping_sub(self.first_column);
        (row < self.rows && column < self.columns).then(|| (row * self.columns + column) as usize)
    }

    /// The row and column of core `index`, from the north-west corner.
    pub(crate) fn position(self, index: usize) -> (u32, u32) {
        (index as u32 / self.columns, index as u32 % self.columns)
    }

    pub(crate) fn target(self, address: u32) -> Option<Target> {
        if address.wrapping_sub(DRAM_BASE) < DRAM_SIZE {
            return Some(Target::Dram);
        }
        let core = self.index_of(address >> CORE_ID_SHIFT)?;
        match address & OFFSET_MASK {
            0..SRAM_SIZE => Some(Target::Sram(core)),
            REGISTERS..REGISTERS_END => Some(Target::Register(core)),
            _ => None,
        }
    }
}
