//! Fits a program that is too big for SRAM, by laying it out with more or less of it in DRAM.

use std::cmp::Reverse;

use eshmem_contract::{
    launch::{PE_STATE_SIZE, TABLES},
    memory::{DRAM_BASE, SRAM_SIZE},
};
use eshmem_source_map::SourceMap;

use super::{Output, Placed, layout, roles, stack::Stack};
use crate::{
    Layout, LinkError, Options,
    heat::Heat,
    image::{Image, demangle},
    machine::Context,
    place::{
        self, Area, Moved, Placement,
        fit::{self, Fit, Heaps},
        ranking,
    },
    program::Program,
};

/// The PEs of a Parallella.
const USUAL_PES: u32 = 16;

/// Whether part of a program must leave SRAM, given how it fares when none does.
pub fn is_crowded(
    whole: Result<&Output, &LinkError>,
    image: &Image,
    program: &Program,
    options: &Options,
) -> bool {
    let free = match whole {
        _ if options.layout != Layout::Auto || !options.moves_parts() => return false,
        Ok(output) => SRAM_SIZE.saturating_sub(output.sram_bytes + output.stack_bytes),
        Err(error) => return matches!(error, LinkError::SramOverflow(_)),
    };
    let wants_heap = options.makes_room_for_heap && options.heap.is_none();
    free < USUAL_PES * PE_STATE_SIZE
        || wants_heap && free < fit::LEAST_HEAP + TABLES && roles::allocates(image, program)
}

/// Changes `placement` to keep the hottest parts in SRAM.
pub fn fit(
    (image, program, context): (&Image, &Program, &Context),
    placement: &mut Placement,
    (stack, heat): (&Stack, &Heat),
    options: &Options,
) -> Fit {
    let heaps = match place::has_heap(program) {
        _ if roles::allocates(image, program) => Heaps::Symmetric,
        true => Heaps::Private,
        false => Heaps::None,
    };
    let free = |placement: &Placement| {
        let placed = layout::place(image, program, context, placement, stack);
        let taken = i64::from(placed.sram_end - placed.gap - placed.lead_of_block);
        i64::from(SRAM_SIZE) - taken - i64::from(stack.reserve().next_multiple_of(8))
    };
    let parts = ranking::rank(image, program, placement, heat);
    fit::fit(&parts, placement, (heaps, options), free)
}

/// What has moved, if anything has.
pub fn describe(image: &Image, placed: &Placed, map: &SourceMap, fit: Fit) -> Option<Moved> {
    let chunks = || placed.chunks.iter().filter(|chunk| chunk.area == Area::Dram);
    let end = chunks().map(|chunk| chunk.address + chunk.size).max().unwrap_or(0);
    let shares = map.shares(DRAM_BASE..end).into_iter();
    let mut names: Vec<_> = shares.map(|share| (share.function.to_owned(), share.bytes)).collect();

    let has_moved = |index: usize| placed.placement.constants[index] == Area::Dram;
    let loaded = image.symbols.iter().filter(|it| image.sections[it.section].memory.is_some());
    let named =
        loaded.filter(|it| it.size > 0 && image.constant_at(it.address).is_some_and(has_moved));
    let has_named_constant = named.clone().next().is_some();
    names.extend(named.map(|symbol| (demangle(symbol.name), symbol.size)));
    names.sort_by_key(|&(_, bytes)| Reverse(bytes));

    let constants = (0..image.constants.len()).filter(|&index| has_moved(index));
    let moved = Moved {
        code: chunks().map(|chunk| chunk.size).sum(),
        constants: constants.map(|index| image.constants[index].size).sum(),
        names: names.into_iter().map(|(name, _)| name).collect(),
        has_named_constant,
        has_repeated: fit.moves_repeated,
        slowdown: fit.slowdown,
        room: fit.room,
    };
    (moved.code + moved.constants > 0).then_some(moved)
}
