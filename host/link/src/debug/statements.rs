//! Marks where each line of the program's own source starts.

use std::collections::BTreeSet;

use eshmem_isa::Control;

use crate::{
    image::Image,
    ir::{Body, Inst, Op},
    lines::read_dwarf,
    output::Slot,
    program::Program,
};

/// What the paths of the runtime, Rust's own crates and libc++ start with.
const LIBRARY_FOLDERS: [&str; 3] = ["/eshmem/", "library/", "/libc++/"];

/// A mark's origin lies this far into its RV32 instruction, as that of no other instruction does.
const MARK_OFFSET: u32 = 2;

pub fn mark_statements(program: &mut Program, image: &Image) {
    // Without line tables there is nothing to step through, and GDB says so.
    let starts = line_starts(image).unwrap_or_default();
    for function in &mut program.functions {
        // The function's entry stands for the line that opens it.
        let inside = function.span.start + 1..function.span.end.max(function.span.start + 1);
        let starts: BTreeSet<u32> = starts.range(inside).copied().collect();
        if let Some(body) = function.body_mut().filter(|_| !starts.is_empty()) {
            mark(body, starts);
        }
    }
}

fn mark(body: &mut Body, starts: BTreeSet<u32>) {
    let mut marked = BTreeSet::new();
    let nop = |origin| Inst::new(Op::Control(Control::Nop), &[], &[], origin);
    body.rewrite(|builder, _, inst| {
        // A line's first instructions may have gone, as those that close the frame have.
        let start = starts.range(..=inst.origin).next_back();
        if let Some(&start) = start.filter(|&&start| marked.insert(start)) {
            builder.insts.push(nop(start + MARK_OFFSET));
        }
        // The return needs an address of its own, apart from that of the next line's mark.
        let landing = matches!(inst.op, Op::Call(_)).then(|| nop(inst.origin));
        builder.insts.push(inst);
        builder.insts.extend(landing);
    });
}

/// The RV32 address of the line that starts here, if one does.
pub fn marked_by(slot: &Slot) -> Option<u32> {
    (slot.origin % 4 == MARK_OFFSET).then(|| slot.origin - MARK_OFFSET)
}

/// The address that stands for the return from a call. GDB looks the line up just before it.
pub fn after_call(call: u32) -> u32 {
    call + 4
}

/// Where a row of the line tables starts another line or ends a prologue, outside the libraries.
fn line_starts(image: &Image) -> Option<BTreeSet<u32>> {
    let dwarf = read_dwarf(image)?;
    let (mut starts, mut headers) = (BTreeSet::new(), dwarf.units());
    let lines = addr2line::Context::from_dwarf(read_dwarf(image)?).ok()?;
    let is_own = |address: u32| {
        let location = lines.find_location(address.into()).ok()??;
        let file = location.file?;
        Some(!LIBRARY_FOLDERS.iter().any(|folder| file.starts_with(folder)))
    };
    while let Some(header) = headers.next().ok()? {
        let Some(table) = dwarf.unit(header).ok()?.line_program else { continue };
        let (mut rows, mut previous) = (table.rows(), None);
        while let Some((_, row)) = rows.next_row().ok()? {
            let line = row.line().filter(|_| !row.end_sequence()).map(|it| (row.file_index(), it));
            let is_new = std::mem::replace(&mut previous, line) != line || row.prologue_end();
            let address = row.address() as u32;
            if line.is_some() && is_new && is_own(address) == Some(true) {
                starts.insert(address);
            }
        }
    }
    Some(starts)
}
