//! Notes where each probe has ended up, and where its values are.

use eshmem_isa::Instruction;
use eshmem_source_map::Probe;

use super::{
    item::Item,
    layout::{Chunk, Placed},
};
use crate::ir::Operand;

/// The probes of a function, each with the RV32 address that it comes from.
pub fn of(chunk: &Chunk, placed: &Placed) -> Vec<(Probe, u32)> {
    let probes = chunk.slots.iter().enumerate().filter_map(|(index, slot)| {
        let Item::Probe(call) = slot.item else { return None };
        let here = chunk.slots[index + 1..].iter().take_while(|next| next.length == 0);
        let values = here.clone().map_while(|next| match next.item {
            Item::Value(Operand::Reg(register), addend) => {
                Some((Some(register.0 as u8), addend as u32))
            }
            Item::Value(constant, addend) => {
                Some((None, placed.address(constant).wrapping_add_signed(addend)))
            }
            _ => None,
        });
        // A block that begins just after the probe has its address.
        let bypasses = here.clone().flat_map(|next| match next.item {
            Item::Label(block) => placed.jumps_to(chunk, block),
            _ => Vec::new(),
        });
        let probe = Probe {
            pc: slot.address,
            bypasses: bypasses.collect(),
            call,
            values: values.collect(),
        };
        Some((probe, slot.origin))
    });
    probes.collect()
}

/// The address of each call in a function, and the RV32 address that it comes from.
pub fn calls(chunk: &Chunk) -> Vec<(u32, u32)> {
    let calls = chunk.slots.iter().filter_map(|slot| match slot.item {
        // A far call loads its target first.
        Item::Transfer { is_call: true, .. } if slot.length > 4 => {
            Some((slot.address + slot.length - 4, slot.origin))
        }
        Item::Transfer { is_call: true, .. } | Item::Plain(Instruction::JumpAndLink { .. }) => {
            Some((slot.address, slot.origin))
        }
        _ => None,
    });
    calls.collect()
}
