//! The source lines of RV32 addresses, from the link's debug data.

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use eshmem_source_map::Location;
use object::{Object, ObjectSection};

use crate::image::{Image, demangle};

pub struct Lines<'a>(Option<addr2line::Context<EndianSlice<'a, LittleEndian>>>);

/// A line in a function, which may have been inlined.
pub struct Frame<'a> {
    function: Option<String>,
    file: &'a str,
    line: u32,
}

impl Frame<'_> {
    /// `symbol` is the name of the function that holds the address.
    pub fn location<'a>(&'a self, symbol: &'a str) -> Location<'a> {
        let function = self.function.as_deref().unwrap_or(symbol);
        Location { function, file: self.file, line: self.line, roles: Default::default() }
    }
}

impl<'a> Lines<'a> {
    pub fn read(image: &Image<'a>) -> Self {
        Self(read_dwarf(image).and_then(|dwarf| addr2line::Context::from_dwarf(dwarf).ok()))
    }

    /// The frames at an address, innermost first.
    pub fn at(&self, address: u32) -> Vec<Frame<'_>> {
        let frames = || {
            let mut found = self.0.as_ref()?.find_frames(address.into()).skip_all_loads().ok()?;
            let mut frames = Vec::new();
            while let Some(frame) = found.next().ok()? {
                let function = frame.function.and_then(|it| Some(demangle(&it.raw_name().ok()?)));
                let (file, line) = frame.location.map_or((None, None), |it| (it.file, it.line));
                let (file, line) = (file.unwrap_or_default(), line.unwrap_or_default());
                frames.push(Frame { function, file, line });
            }
            Some(frames)
        };
        frames().unwrap_or_default()
    }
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
