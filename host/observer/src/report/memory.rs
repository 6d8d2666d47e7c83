//! The map of each bank, with how far the heaps and the stack grew.

use std::fmt::{self, Formatter};
use std::ops::Range;

use eshmem_contract::memory::{BANK_SIZE, SRAM_SIZE};
use eshmem_host::Ending;

use super::{Run, count, legend, text};
use crate::timeline::shorten;
use crate::{Use, memory_map};

const BYTES_PER_UNIT: f64 = 7.5;
const PITCH: u32 = 40;
const HEIGHT: u32 = 30;
/// About how many bytes of the map one letter of a label covers.
const BYTES_PER_LETTER: usize = 56;
/// Smaller symbols would be too thin to point at, so neighbouring ones are drawn together.
const LEAST_BYTES: usize = 16;

pub fn banks(f: &mut Formatter, run: &Run) -> fmt::Result {
    let pes = run.counters.len();
    let height = PITCH * SRAM_SIZE / BANK_SIZE;
    writeln!(
        f,
        "<svg role='img' aria-label='What SRAM holds' viewBox='-110 -6 1250 {}' font-size='12'>",
        height + 6
    )?;
    for bank in 0..SRAM_SIZE / BANK_SIZE {
        writeln!(
            f,
            "<text class='end' x='-8' y='{}'>Bank {bank}</text>",
            bank * PITCH + HEIGHT / 2
        )?;
    }
    let mut regions = memory_map(run.program, pes);
    regions.dedup_by(|next, region| {
        let are_small = next.addresses.len().max(region.addresses.len()) < LEAST_BYTES;
        let joins = are_small && (next.purpose, next.bank()) == (region.purpose, region.bank());
        if joins {
            (region.addresses.end, region.symbol) = (next.addresses.end, None);
        }
        joins
    });
    for region in regions {
        let (class, what) = match region.purpose {
            Use::Code => ("code", "code"),
            Use::Data => ("data", "data"),
            Use::Free => ("free", "free"),
            Use::Stack => ("reserve", "the stack's reserve"),
        };
        block(f, class, region.addresses, &shorten(region.symbol.as_deref().unwrap_or(what)))?;
    }
    let mut remark = String::new();
    if let Some((layout, lowest)) = run.program.layout(pes).zip(run.lowest_stack) {
        let (floor, ceiling) = (layout.pe_state.end, layout.stack.start);
        let [symmetric, private] = [run.heap_peaks[0].saturating_sub(floor), run.heap_peaks[1]];
        block(f, "heap", floor..floor.saturating_add(symmetric), "symmetric heap")?;
        block(f, "heap", ceiling.saturating_sub(private)..ceiling, "private heap")?;
        // A panic runs on a stack of its own.
        let has_panicked = matches!(run.outcome.ending, Ending::Panic { .. });
        let lowest = lowest.clamp(if has_panicked { ceiling } else { 0 }, SRAM_SIZE);
        block(f, "stack", lowest..SRAM_SIZE, "stack")?;
        let (x, y) = position(lowest.min(SRAM_SIZE - 1));
        writeln!(
            f,
            "<path class='mark' stroke-width='2' d='M{x:.1} {}v{}'/>",
            y as i32 - 5,
            HEIGHT + 10
        )?;
        remark = format!(
            "<p>The stack's high-water mark is <b>{} bytes</b>, with {} reserved. The symmetric heap reached {} bytes, and the private heap {}.</p>",
            count((SRAM_SIZE - lowest).into()),
            count(layout.stack.len() as u64),
            count(symmetric.into()),
            count(private.into())
        );
    }
    writeln!(f, "</svg>")?;
    legend(
        f,
        &[
            ("code", "code"),
            ("data", "constants and statics"),
            ("heap", "heaps at their largest"),
            ("free", "free"),
            ("reserve", "the stack's reserve"),
            ("stack", "the deepest stack of any PE"),
        ],
    )?;
    writeln!(f, "{remark}")
}

fn position(address: u32) -> (f64, u32) {
    (f64::from(address % BANK_SIZE) / BYTES_PER_UNIT, address / BANK_SIZE * PITCH)
}

/// Draws `addresses` in each bank that they reach into, named if there is room.
fn block(f: &mut Formatter, class: &str, addresses: Range<u32>, name: &str) -> fmt::Result {
    let title = format!(
        "{}: {} bytes at {:#06x}",
        text(name),
        count(addresses.len() as u64),
        addresses.start
    );
    for bank in (0..SRAM_SIZE).step_by(BANK_SIZE as usize) {
        let part = addresses.start.max(bank)..addresses.end.min(bank + BANK_SIZE);
        if part.is_empty() {
            continue;
        }
        let ((x, y), width) = (position(part.start), part.len() as f64 / BYTES_PER_UNIT);
        writeln!(
            f,
            "<rect class='{class}' x='{x:.1}' y='{y}' width='{width:.1}' height='{HEIGHT}'><title>{title}</title></rect>"
        )?;
        let fits = |label: &&str| label.chars().count() * BYTES_PER_LETTER < part.len();
        let label = [name]
            .into_iter()
            .chain(name.split("::<").next().and_then(|path| path.rsplit("::").next()))
            .find(fits);
        if let Some(label) = label.filter(|_| !matches!(class, "free" | "reserve")) {
            writeln!(
                f,
                "<text class='label' x='{:.0}' y='{}'>{}</text>",
                x + width / 2.0,
                y + HEIGHT / 2,
                text(label)
            )?;
        }
    }
    Ok(())
}
