//! The timeline: for each PE and each moment, the shares of computing, calls and waits.

use std::fmt::{self, Formatter};

use super::{Run, count, group, legend};
use crate::timeline::{Span, Track};

const COLUMNS: usize = 550;
/// Past this many, neighbouring PEs share a row.
const MOST_ROWS: usize = 32;
const TICKS: u64 = 8;
const MARGIN: usize = 110;

/// For each moment, the share of it that something takes up.
struct Profile {
    shares: [f64; COLUMNS],
    cycles_per_column: f64,
    weight: f64,
}

impl Profile {
    /// Spreads `cycles` evenly from `start` to `end`.
    fn add(&mut self, start: u64, end: u64, cycles: u64) {
        let density = self.weight * cycles as f64 / (end - start).max(1) as f64;
        let [start, end] = [start, end].map(|cycle| cycle as f64 / self.cycles_per_column);
        for column in start as usize..COLUMNS.min(end.ceil() as usize) {
            self.shares[column] +=
                density * (end.min(column as f64 + 1.0) - start.max(column as f64));
        }
    }

    /// An area that stands on `base`, and is up to `height` high.
    fn draw(&self, f: &mut Formatter, class: &str, base: usize, height: usize) -> fmt::Result {
        let heights = self.shares.map(|share| (share.min(1.0) * height as f64).round() as usize);
        write!(f, "<path class='{class}' d='M0 {base}")?;
        for level in heights.chunk_by(|a, b| a == b) {
            write!(f, "V{}h{}", base - level[0], 2 * level.len())?;
        }
        writeln!(f, "V{base}z'/>")
    }
}

pub fn timeline(f: &mut Formatter, run: &Run) -> fmt::Result {
    let tracks = &run.timeline.tracks;
    let start = tracks.iter().filter_map(|track| track.start).min().unwrap_or(0);
    let length = (tracks.iter().map(|track| track.end).max().unwrap_or(0) - start).max(1);
    let size = tracks.len().div_ceil(MOST_ROWS);
    let rows = tracks.len().div_ceil(size);
    let pitch = (320 / rows).clamp(15, 40);
    let (width, bottom) = (2 * COLUMNS, rows * pitch);
    writeln!(
        f,
        "<svg role='img' aria-label='What each PE did when' viewBox='-{MARGIN} -4 {} {}' font-size='12'>",
        width + MARGIN + 40,
        bottom + 30
    )?;
    for (row, members) in tracks.chunks(size).enumerate() {
        let (cycles_per_column, weight) =
            (length as f64 / COLUMNS as f64, 1.0 / members.len() as f64);
        let [mut running, mut calling, mut waiting, mut moving] =
            [(); 4].map(|()| Profile { shares: [0.0; _], cycles_per_column, weight });
        for Track { start: first, end, calls, channels, .. } in members {
            let Some(first) = *first else { continue };
            running.add(first - start, end - start, end - first);
            for &Span { start: from, end, busy, waited, .. } in calls {
                calling.add(from - start, end - start, busy);
                waiting.add(from - start, end - start, waited);
            }
            for span in channels.iter().flatten() {
                moving.add(span.start - start, span.end - start, span.busy);
            }
        }
        let (base, height) = ((row + 1) * pitch - 4, pitch - 4);
        running.draw(f, "compute", base, height)?;
        calling.draw(f, "call", base, height)?;
        waiting.draw(f, "wait", base, height)?;
        moving.draw(f, "dma", base + 3, 3)?;
        let name = group(row * size, size, tracks.len());
        writeln!(f, "<text class='end' x='-8' y='{}'>{name}</text>", base - height / 2)?;
    }
    let power = 10_u64.pow((length / TICKS).max(1).ilog10());
    let step = [1, 2, 5].map(|digit| digit * power).into_iter().find(|step| length / step <= TICKS);
    let step = step.unwrap_or(10 * power);
    for cycle in (0..=length / step).map(|tick| tick * step) {
        let x = width as f64 * cycle as f64 / length as f64;
        let label = if cycle == 0 { "cycle 0".into() } else { count(cycle) };
        writeln!(
            f,
            "<path class='mark' d='M{x:.0} {bottom}v6'/><text x='{x:.0}' y='{}'>{label}</text>",
            bottom + 16
        )?;
    }
    writeln!(f, "</svg>")?;
    legend(
        f,
        &[
            ("compute", "the program's own code"),
            ("call", "working in a library call"),
            ("wait", "waiting in one"),
            ("dma", "a DMA channel at work"),
        ],
    )
}
