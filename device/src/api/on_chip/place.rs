//! Where each PE lies on the mesh.

use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::api::shmem::Shmem;
use crate::api::team::Team;
use crate::transport::mesh::identity::{columns, pe_count};
use crate::transport::mesh::route::global_base;
use crate::transport::pe::Pe;

/// A core's id is its row times this, plus its column.
const IDS_PER_ROW: usize = 64;

#[role(Accessor)]
impl Pe {
    /// The core's id: its row on the chip × 64 + its column. The Parallella's first is `0x808`.
    #[inline]
    pub fn core_id(self) -> u32 {
        (global_base(self).get() >> CORE_ID_SHIFT) as u32
    }

    /// This PE's row of the mesh, from 0 in the north.
    #[inline]
    pub fn row(self) -> usize {
        (self.core_id() - Self::FIRST.core_id()) as usize / IDS_PER_ROW
    }

    /// This PE's column of the mesh, from 0 in the west.
    #[inline]
    pub fn column(self) -> usize {
        (self.core_id() - Self::FIRST.core_id()) as usize % IDS_PER_ROW
    }

    /// The neighbour in the row before, if there is one.
    #[inline]
    pub fn north(self) -> Option<Self> {
        // SAFETY: a number below that of a PE is below the count.
        self.number().checked_sub(columns()).map(|number| unsafe { Self::new_unchecked(number) })
    }

    /// The neighbour in the next row, if one runs there.
    #[inline]
    pub fn south(self) -> Option<Self> {
        Self::try_new(self.number() + columns())
    }

    /// The neighbour in the column before, if there is one.
    #[inline]
    pub fn west(self) -> Option<Self> {
        // SAFETY: PE 0 is in column 0, so the number is not 0.
        (self.column() > 0).then(|| unsafe { Self::new_unchecked(self.number() - 1) })
    }

    /// The neighbour in the next column, if one runs there.
    #[inline]
    pub fn east(self) -> Option<Self> {
        if self.column() + 1 < columns() { Self::try_new(self.number() + 1) } else { None }
    }
}

impl Shmem {
    /// The PE in this row and column of the mesh, if one runs there.
    #[inline]
    pub fn pe_at(self, row: usize, column: usize) -> Option<Pe> {
        let is_on_mesh = row < pe_count() && column < columns();
        is_on_mesh.then(|| self.try_pe(row * columns() + column))?
    }

    /// How many columns the mesh has, and so how many PEs fill a row.
    #[inline]
    pub fn mesh_columns(self) -> usize {
        columns()
    }

    /// The team of the PEs in this one's row of the mesh, from west to east.
    pub fn mesh_row(self) -> Team {
        self.world().split_2d(columns()).0
    }

    /// The team of the PEs in this one's column of the mesh, from north to south.
    pub fn mesh_column(self) -> Team {
        self.world().split_2d(columns()).1
    }
}
