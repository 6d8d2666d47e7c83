//! Gives each PE its copy of the statics that `--symmetric-dram` has moved.

use eshmem_contract::share::Block;

use crate::memory::{Core, Region, little_endian};
use crate::{ChipError, Error, Program};

/// Where the copies of `pes` PEs end, if any of the programs has such statics.
pub(super) fn end(programs: &[&Program], pes: usize) -> Result<Option<u32>, Error> {
    let Some((program, copy)) = programs.iter().find_map(|it| Some((it, it.symmetric_dram()?)))
    else {
        return Ok(None);
    };
    let (name, bytes, room) =
        (program.name().to_owned(), copy.len(), copy.start..Region::Dram.end());
    if programs.len() > 1 {
        return Err(Error::SymmetricDramNotAlone { name });
    }
    // Arguments and the runtime's tokens follow the copies.
    let most = room.len() / (bytes + 64);
    if pes > most {
        return Err(Error::NoRoomForStatics { name, bytes, pes, most });
    }
    Ok(Some(copy.start + (pes * bytes) as u32))
}

/// It follows the loading of the core's SRAM.
pub(super) fn load(core: &mut Core, pe: usize, program: &Program) -> Result<(), ChipError> {
    let Some((shares, copy)) = program.image.shares.as_ref().zip(program.symmetric_dram()) else {
        return Ok(());
    };
    let shift = (pe * copy.len()) as u32;
    let Block { first, stride, least_block, has_plain_stores, .. } = shares.block;
    let block = little_endian([shift, first, stride, least_block, has_plain_stores]);
    core.write(shares.block_address, &block)?;
    for segment in program.image.segments.iter().filter(|it| copy.contains(&it.address)) {
        let mut bytes = program.image.file[segment.bytes.clone()].to_vec();
        bytes.resize(segment.size as usize, 0);
        core.write(segment.address + shift, &bytes)?;
    }
    for &pointer in &shares.pointers {
        let address = program.address_on(pe, pointer);
        let target = core.word(address)?.wrapping_add(shift);
        core.write(address, &target.to_le_bytes())?;
    }
    Ok(())
}
