//! Builds for debugging. See [`eshmem_source_map::debug`].
//!
//! Unoptimised code keeps every variable in its frame. So such a build leaves the frames' words in
//! memory, and puts a NOP where each line starts, across which no store moves. GDB stops only there.

mod statements;
mod symbols;

use std::collections::BTreeMap;

use eshmem_source_map::debug::{CODE_START, Function, Row, Stop, View};
pub use statements::mark_statements;

use crate::{
    LinkError,
    image::Image,
    output::{self, Chunk, Owner, Placed},
    program::Program,
};

/// The bytes in the view of a function that was never RV32.
const STAND_IN_BYTES: u32 = 4;

/// Where the RV32 link's code lies in the view.
struct Shown {
    /// Each code section's address in the view, by its address in the link.
    sections: BTreeMap<u32, u32>,
    end: u32,
}

impl Shown {
    fn new(image: &Image) -> Self {
        let (mut sections, mut end) = (BTreeMap::new(), CODE_START);
        for section in image.sections.iter().filter(|section| section.is_code && section.size > 0) {
            sections.insert(section.address, end);
            end += section.size.next_multiple_of(4);
        }
        Self { sections, end }
    }

    fn address(&self, origin: u32) -> Option<u32> {
        let (start, shown) = self.sections.range(..=origin).next_back()?;
        Some(shown + (origin - start))
    }
}

/// The section that holds the view. `symbols` are those of the chip's ELF file.
pub fn view(
    image: &Image,
    program: &Program,
    placed: &Placed,
    symbols: &[output::elf::Symbol],
) -> Result<Vec<u8>, LinkError> {
    let shown = Shown::new(image);
    let mut chunks: Vec<_> = placed.chunks.iter().filter(|chunk| chunk.size > 0).collect();
    chunks.sort_by_key(|chunk| chunk.address);

    let (mut functions, mut places, mut end) = (Vec::new(), BTreeMap::new(), shown.end);
    for chunk in chunks {
        let lifted = match chunk.owner {
            Owner::Function(id) => Some(&program.functions[id]).filter(|it| !it.span.is_empty()),
            _ => None,
        };
        let start = lifted.and_then(|function| shown.address(function.span.start));
        let start = start.unwrap_or_else(|| {
            end += STAND_IN_BYTES;
            end - STAND_IN_BYTES
        });
        let size = lifted.map_or(STAND_IN_BYTES, |function| function.span.len() as u32);
        places.insert(chunk.address, start..start + size);

        let mut rows = vec![Row { address: chunk.address, shown: start, stop: Some(Stop::Entry) }];
        let frame = lifted.and_then(|function| Some((function, &function.body()?.frame)));
        if let Some((function, _)) = frame {
            add_rows(&mut rows, chunk, |origin| {
                function.span.contains(&origin).then(|| start + (origin - function.span.start))
            });
        }
        functions.push(Function {
            rows,
            frame_size: frame.map_or(0, |(_, frame)| frame.size as u32),
            is_dynamic: frame.is_some_and(|(_, frame)| frame.is_dynamic),
            frame_pointer: frame.map_or(0, |(_, frame)| frame.pointer as u32),
        });
    }
    let symbols = symbols::write(image, placed, &shown, end, symbols, &places)?;
    Ok(View { symbols, functions }.encode())
}

fn add_rows(rows: &mut Vec<Row>, chunk: &Chunk, shown: impl Fn(u32) -> Option<u32>) {
    let mut call = None;
    for slot in chunk.slots.iter().filter(|slot| slot.length > 0) {
        let last = *rows.last().expect("the entry has a row");
        let returned_from =
            std::mem::replace(&mut call, slot.item.is_call().then_some(slot.origin));
        let (origin, stop) = match (returned_from, statements::marked_by(slot)) {
            (Some(call), _) => (statements::after_call(call), Some(Stop::Return)),
            (None, Some(statement)) => (statement, Some(Stop::Statement)),
            (None, None) => (slot.origin, None),
        };
        let row = Row { address: slot.address, shown: shown(origin).unwrap_or(last.shown), stop };
        if row.address > last.address && (stop.is_some() || row.shown != last.shown) {
            rows.push(row);
        } else if stop.is_some() {
            // With no frame to open, the first statement is the entry.
            rows[0] = row;
        }
    }
}
