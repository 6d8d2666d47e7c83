//! Records where each instruction comes from, by looking its RV32 origin up in the debug data.

use eshmem_source_map::{Builder, Function, Probe, Probes, SourceMap, Stack, Unbounded};

use super::{
    layout::{Owner, Placed},
    locals, probes, stack,
};
use crate::{
    image::{Image, demangle},
    lines::{Lines, read_dwarf},
    program::Program,
};

pub fn build(image: &Image, program: &Program, placed: &Placed, stack: &stack::Stack) -> SourceMap {
    let variables = read_dwarf(image).as_ref().map(locals::read).unwrap_or_default();
    let lines = Lines::read(image);
    let mut builder = Builder::default();
    let mut row = |address, origin: Option<u32>, name: &str| {
        let frames = origin.map(|origin| lines.at(origin)).unwrap_or_default();
        let locations: Vec<_> = frames.iter().map(|frame| frame.location(name)).collect();
        builder.row(address, &locations);
    };

    let mut chunks: Vec<_> = placed.chunks.iter().collect();
    chunks.sort_by_key(|chunk| chunk.address);
    let (mut functions, mut told, mut probe_origins) = (Vec::new(), Probes::default(), Vec::new());
    for chunk in chunks {
        let Owner::Function(id) = chunk.owner else { continue };
        let function = &program.functions[id];
        let (name, frame_size) = (demangle(&function.name), stack::frame_size(&function.code));
        let mut previous = None;
        for slot in chunk.slots.iter().filter(|slot| slot.length > 0) {
            if previous.replace(slot.origin) != Some(slot.origin) {
                row(slot.address, Some(slot.origin), &name);
            }
        }
        row(chunk.address + chunk.size, None, &name);

        let mut sites = probes::calls(chunk);
        for (probe, origin) in probes::of(chunk, placed) {
            sites.push((Probe::address(told.probes.len()), origin));
            probe_origins.push((origin, name.clone()));
            told.probes.push(probe);
        }
        if let Some((variables, body)) = variables.get(&function.span.start).zip(function.body()) {
            told.locals.extend(variables.iter().filter_map(|it| it.placed(&body.frame, &sites)));
        }
        functions.push(Function { name, address: chunk.address, size: chunk.size, frame_size });
    }
    for (index, (origin, name)) in probe_origins.iter().enumerate() {
        row(Probe::address(index), Some(*origin), name);
    }
    row(Probe::address(probe_origins.len()), None, "");

    let unbounded = stack.unbounded_by.map(|id| match program.functions[id].body() {
        Some(body) if body.frame.is_dynamic => Unbounded::VariableFrame(placed.function(id)),
        _ => Unbounded::Recursion(placed.function(id)),
    });
    let chain = stack.chain.iter().map(|&id| placed.function(id)).collect();
    let mut map = builder.finish(functions, Stack { bytes: stack.bytes, chain, unbounded });
    map.told = told;
    map
}
