//! Lists the places that name DRAM's code and constants. See [`eshmem_contract::movable`].

use eshmem_contract::movable::VERSION;

use super::{Placed, item::Item};
use crate::{
    image::Image,
    ir::{Base, Operand},
    program::Program,
};

/// The section's bytes, unless nothing lies there, assembly names it or some addresses are fixed.
pub fn describe(image: &Image, program: &Program, placed: &Placed) -> Option<Vec<u8>> {
    let start = placed.dram_code_start;
    let moves = |operand: Operand| match operand {
        Operand::Address(base, _) => placed.address(Operand::Address(base, 0)) >= start,
        _ => false,
    };
    // A routine reaches functions by way of SRAM.
    let routines = program.functions.iter().filter_map(|function| function.routine());
    let is_data = |it: &&Operand| !matches!(it, Operand::Address(Base::Code(_), _));
    let symbols = routines.flat_map(|routine| &routine.symbols).filter(is_data);
    let mut symbols = symbols.chain(program.pieces.values().flat_map(|piece| &piece.symbols));
    if placed.dram_end <= start.next_multiple_of(8).into()
        || !placed.zones.is_empty()
        || symbols.any(|&symbol| moves(symbol))
    {
        return None;
    }

    let slots = placed.chunks.iter().flat_map(|it| it.slots.iter().map(move |slot| (it, slot)));
    let whole = slots.filter(|&(chunk, slot)| match (slot.item, slot.length) {
        (Item::Leap(_) | Item::Transfer { .. }, 12) => placed.target(chunk, slot) >= start,
        (Item::Address(_, address), 8) | (Item::Static { address, .. }, 12) => moves(address),
        _ => false,
    });
    // Each such form is a MOV and then the MOVT.
    let instructions: Vec<u32> = whole.map(|(_, slot)| slot.address + 4).collect();

    let pointers = image.data_relocations().filter(|&(at, relocation)| {
        match (program.table_entries.get(&at), relocation.target) {
            (Some(&id), Operand::Address(Base::Code(label), _)) => placed.label(id, label) >= start,
            (_, target) => moves(target),
        }
    });
    let pointers = pointers.map(|(at, _)| placed.data(image, at));
    let heading = [VERSION, start, instructions.len() as u32];
    let words = heading.into_iter().chain(instructions).chain(pointers);
    Some(words.flat_map(u32::to_le_bytes).collect())
}
