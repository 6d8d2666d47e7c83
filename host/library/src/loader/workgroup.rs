//! The eSDK's workgroups, and the blocks in which its loader describes one to a kernel.

use eshmem_contract::memory::DRAM_BASE;

use crate::memory::{self, Core, little_endian};
use crate::{ChipError, Error, Mesh, Program};

/// A rectangle of cores, whose place is counted from the mesh's north-west corner.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workgroup {
    pub row: u32,
    pub column: u32,
    pub rows: u32,
    pub columns: u32,
}

impl Workgroup {
    /// The smallest one around the first `pes` cores.
    pub(super) fn around(mesh: Mesh, pes: usize) -> Self {
        let columns = mesh.columns().min(pes as u32);
        Self { row: 0, column: 0, rows: (pes as u32).div_ceil(columns), columns }
    }

    /// The numbers that its cores have in `mesh`, row by row.
    pub fn cores(self, mesh: Mesh) -> Result<Vec<usize>, Error> {
        let fits = |start: u32, count, all| (1..=u32::saturating_sub(all, start)).contains(&count);
        if !fits(self.row, self.rows, mesh.rows())
            || !fits(self.column, self.columns, mesh.columns())
        {
            return Err(Error::NoSuchWorkgroup { group: self, mesh });
        }
        Ok((0..self.rows * self.columns).map(|member| self.core(mesh, member as usize)).collect())
    }

    pub(super) fn core(self, mesh: Mesh, member: usize) -> usize {
        let (row, column) = self.position(member);
        ((self.row + row) * mesh.columns() + self.column + column) as usize
    }

    fn position(self, member: usize) -> (u32, u32) {
        (member as u32 / self.columns, member as u32 % self.columns)
    }

    /// Fills in the blocks that `program` has, in the core of one member.
    pub(super) fn describe(
        self,
        core: &mut Core,
        member: usize,
        program: &Program,
    ) -> Result<(), ChipError> {
        const WORKGROUP_OBJECT: u32 = 3;
        const EXTERNAL_MEMORY_OBJECT: u32 = 5;
        const E16G301: u32 = 0;
        const PADDING: u32 = 0xDEAD_BEEF;
        const BSS_IS_CLEARED: u32 = 1;

        let mesh = core.chip.mesh();
        let first = mesh.core_id(self.core(mesh, 0));
        let (top, left, Self { rows, columns, .. }) = (first / 64, first % 64, self);
        let (row, column) = self.position(member);
        let group = [WORKGROUP_OBJECT, E16G301, first, top, left, rows, columns, row, column];
        let blocks = [
            (GROUP, little_endian(group.into_iter().chain([PADDING]))),
            (EXTERNAL_MEMORY, little_endian([EXTERNAL_MEMORY_OBJECT, DRAM_BASE])),
            (LOADER, little_endian([BSS_IS_CLEARED, 0, 0, 0])),
        ];
        for (block, bytes) in blocks {
            let Some((address, size)) = block.find(program) else { continue };
            let length = bytes.len().min(size as usize);
            if memory::is_mapped(mesh, address, length as u64) {
                core.write(address, &bytes[..length])?;
            }
        }
        Ok(())
    }
}

/// The ways to find something that the loader fills in.
struct Block {
    /// `legacy.ldf` uses the second.
    sections: &'static [&'static str],
    variable: Option<&'static str>,
    /// Where the eSDK's linker scripts put it, and its size.
    usual_place: (u32, u32),
}

const GROUP: Block = Block {
    sections: &["workgroup_cfg", "workgroup_config"],
    variable: Some("e_group_config"),
    usual_place: (0x28, 40),
};
const EXTERNAL_MEMORY: Block = Block {
    sections: &["ext_mem_cfg", "external_mem_config"],
    variable: Some("e_emem_config"),
    usual_place: (0x50, 8),
};
const LOADER: Block = Block { sections: &["loader_cfg"], variable: None, usual_place: (0x58, 16) };

impl Block {
    /// Its address and size.
    fn find(&self, program: &Program) -> Option<(u32, u32)> {
        if program.image.is_nameless {
            // Older releases had no loader's block, and code in its place.
            let (address, size) = self.usual_place;
            let is_free = || program.sram()[address as usize..][..size as usize] == [0; 16];
            return (self.variable.is_some() || is_free()).then_some(self.usual_place);
        }
        let section = program.section(self.sections).map(|it| (it.address, it.size));
        section.or_else(|| program.variable(self.variable?).ok().map(|it| (it.address, it.size)))
    }
}
