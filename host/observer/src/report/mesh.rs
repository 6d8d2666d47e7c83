//! The two heat maps of traffic.

use std::fmt::{self, Formatter};

use super::{Run, count, group, percent, share};
use crate::traffic::SIDES;

/// The style sheet has the classes `h1` up to this, and `h0` for nothing at all.
const HEATS: u64 = 8;
/// From one core's middle to the next.
const PITCH: i32 = 100;
/// Past this many, neighbouring PEs share a row and a column of the matrix.
const MOST_GROUPS: usize = 64;

fn heat(value: u64, greatest: u64) -> u64 {
    (share(value, greatest) * HEATS as f64).ceil() as u64
}

fn scale(f: &mut Formatter, greatest: &str) -> fmt::Result {
    write!(f, "<div class='scale'>none ")?;
    (0..=HEATS).try_for_each(|heat| write!(f, "<i class='h{heat}'></i>"))?;
    writeln!(f, " {greatest}</div>")
}

pub fn links(f: &mut Formatter, run: &Run) -> fmt::Result {
    let (mesh, links) = (run.traffic.mesh, run.traffic.links());
    let (rows, columns) = (mesh.rows() as i32, mesh.columns() as i32);
    let greatest = links.outward.iter().flatten().chain(&links.inward).copied().max().unwrap_or(0);
    let (width, height) = (PITCH * columns + PITCH * 3 / 4, PITCH * rows);
    writeln!(
        f,
        "<svg class='map' role='img' aria-label='Packets on each link' viewBox='0 0 {width} {height}'>"
    )?;
    let middle = |row: i32, column: i32| (PITCH * column + PITCH / 2, PITCH * row + PITCH / 2);
    let arrow = |f: &mut Formatter, (x, y), side: usize, packets, ends: String| {
        writeln!(
            f,
            "<path class='h{}' transform='translate({x} {y})rotate({})' d='M3-22v-42h-3l11-14 11 14h-3v42z'><title>{ends}: {} packets</title></path>",
            heat(packets, greatest),
            90 * side,
            count(packets)
        )
    };
    for (core, outward) in (0..).zip(&links.outward) {
        let (row, column) = (core / columns, core % columns);
        for (side, (down, right)) in SIDES.into_iter().enumerate() {
            let to = match (row + down, column + right) {
                (row, column) if !(0..rows).contains(&row) || column < 0 => continue,
                (_, column) if column == columns => "DRAM".to_owned(),
                (row, column) => (row * columns + column).to_string(),
            };
            arrow(f, middle(row, column), side, outward[side], format!("{core} to {to}"))?;
        }
        let (x, y) = middle(row, column);
        let class = if (core as usize) < run.counters.len() { "core" } else { "unused" };
        let size = if mesh.cores() > 100 { 21 } else { 18 };
        writeln!(
            f,
            "<rect class='{class}' x='{}' y='{}' width='44' height='44' rx='6'/><text x='{x}' y='{y}' font-size='{size}'>{core}</text>",
            x - 22,
            y - 22
        )?;
    }
    for (row, &packets) in (0..).zip(&links.inward) {
        let ends = format!("DRAM to {}", (row + 1) * columns - 1);
        arrow(f, middle(row, columns), crate::traffic::WEST, packets, ends)?;
    }
    let (x, y) = (middle(0, columns).0, height / 2);
    writeln!(
        f,
        "<rect class='core' x='{}' y='20' width='44' height='{}' rx='6'/><text transform='translate({x} {y})rotate(90)' font-size='18'>DRAM</text></svg>",
        x - 22,
        height - 40
    )?;
    scale(
        f,
        &format!(
            "{} packets, in {} of the cycles",
            count(greatest),
            percent(greatest, run.outcome.cycles)
        ),
    )
}

pub fn matrix(f: &mut Formatter, run: &Run) -> fmt::Result {
    let (pes, dram) = (run.counters.len(), run.traffic.dram());
    let size = pes.div_ceil(MOST_GROUPS);
    let mut groups: Vec<_> = (0..pes)
        .step_by(size)
        .map(|first| (first..pes.min(first + size), group(first, size, pes)))
        .collect();
    groups.push((dram..dram + 1, "DRAM".into()));
    let mut cells = Vec::new();
    for (row, (from, from_name)) in groups.iter().enumerate() {
        for (column, (to, to_name)) in groups.iter().enumerate() {
            let pairs = from.clone().flat_map(|from| to.clone().map(move |to| (from, to)));
            let bytes: u64 = pairs.map(|(from, to)| run.traffic.bytes(from, to)).sum();
            cells.extend((bytes > 0).then_some((row, column, from_name, to_name, bytes)));
        }
    }
    let greatest = cells.iter().map(|cell| cell.4).max().unwrap_or(0);

    // A cell is 10 units wide, and the labels keep their size on the page.
    let side = 10 * groups.len();
    let (margin, font) = (side as f64 / 8.0, side as f64 / if pes > 16 { 40.0 } else { 30.0 });
    let whole = side as f64 + 2.0 * margin;
    writeln!(
        f,
        "<svg class='map' role='img' aria-label='Bytes between PEs' viewBox='-{margin:.1} -{:.1} {whole:.1} {:.1}' font-size='{font:.2}'>\
         <rect class='h0' width='{side}' height='{side}'/>",
        margin / 2.0,
        whole - 1.5 * margin
    )?;
    for (row, column, from, to, bytes) in cells {
        writeln!(
            f,
            "<path class='h{}' d='M{} {}h9.4v9.4h-9.4z'><title>{from} to {to}: {} bytes</title></path>",
            heat(bytes, greatest),
            10 * column,
            10 * row,
            count(bytes)
        )?;
    }
    let (last, step) =
        (groups.len() - 1, (groups.len() - 1).div_ceil(if pes > 16 { 8 } else { 16 }));
    for index in (0..=last.saturating_sub(step)).step_by(step).chain([last]) {
        let (at, label) =
            (10 * index + 5, if index == last { "DRAM" } else { &(index * size).to_string() });
        let anchor = if index == last { " class='start' dx='-4'" } else { "" };
        writeln!(
            f,
            "<text{anchor} x='{at}' y='-{font:.1}'>{label}</text><text class='end' x='-{:.1}' y='{at}'>{label}</text>",
            font / 2.0
        )?;
    }
    writeln!(f, "</svg>")?;
    let each = if size > 1 { format!(", between groups of {size} PEs") } else { String::new() };
    scale(f, &format!("{} bytes{each}", count(greatest)))
}
