//! Records where each instruction comes from, by looking its RV32 origin up in the debug data.

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use eshmem_source_map::{Builder, Function, Location, Probe, Probes, SourceMap, Stack, Unbounded};
use object::{Object, ObjectSection};

use super::{
    layout::{Owner, Placed},
    locals, probes, stack,
};
use crate::{
    image::{Image, demangle},
    program::Program,
};

type Lines<'a> = addr2line::Context<EndianSlice<'a, LittleEndian>>;

pub fn build(image: &Image, program: &Program, placed: &Placed, stack: &stack::Stack) -> SourceMap {
    let dwarf = read_dwarf(image);
    let variables = dwarf.as_ref().map(locals::read).unwrap_or_default();
    let lines = dwarf.and_then(|dwarf| Lines::from_dwarf(dwarf).ok());
    let mut builder = Builder::default();
    let mut row = |address, origin: Option<u32>, name: &str| {
        let frames = lines.as_ref().zip(origin).and_then(|(lines, origin)| frames(lines, origin));
        let locations: Vec<_> = (frames.iter().flatten())
            .map(|(function, file, line)| Location {
                function: function.as_deref().unwrap_or(name),
                file,
                line: *line,
                roles: Default::default(),
            })
            .collect();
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

/// Debug data that cannot be read costs the map its lines, and the program nothing.
pub fn read_dwarf<'a>(image: &Image<'a>) -> Option<Dwarf<EndianSlice<'a, LittleEndian>>> {
    let load = |id: SectionId| {
        let bytes =
            image.file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
        bytes.map(|bytes| EndianSlice::new(bytes, LittleEndian))
    };
    Dwarf::load(load).ok()
}

/// The function, file and line at an RV32 address, innermost first.
fn frames<'a>(lines: &'a Lines, address: u32) -> Option<Vec<(Option<String>, &'a str, u32)>> {
    let mut found = lines.find_frames(address.into()).skip_all_loads().ok()?;
    let mut frames = Vec::new();
    while let Some(frame) = found.next().ok()? {
        let name = frame.function.and_then(|function| Some(demangle(&function.raw_name().ok()?)));
        let (file, line) =
            frame.location.map_or((None, None), |location| (location.file, location.line));
        frames.push((name, file.unwrap_or_default(), line.unwrap_or_default()));
    }
    Some(frames)
}
