//! Writes a profile as tables of text.

use std::io::{self, Write};

use eshmem_emulator::{Counters, Counts};
use eshmem_host::Program;

use super::{Place, Profile, Tally, sum};
use crate::figures::{Cause, ISSUES, STALLS, count, percent, share};
use crate::source_text::{SourceText, printable};

/// After this many rows, those with less than the least share are added up in one.
const FEWEST_ROWS: usize = 40;
const LEAST_ROW_SHARE: f64 = 0.001;
/// Rarer causes share a column.
const LEAST_COLUMN_SHARE: f64 = 0.005;

pub fn write(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let mut names: Vec<_> = profile.programs.iter().map(Program::name).collect();
    names.dedup();
    let (name, all) = (printable(&names.join(" and ")), profile.whole.total().cycles);
    let pes = plural(profile.pes.len() as u64, "PE");
    writeln!(out, "Profile of {name}: {} emulated cycles, summed over {pes}", count(all))?;
    let mut source = SourceText::default();
    if profile.regions.is_empty() {
        return tables(out, profile, &profile.whole, &mut source);
    }
    for region in &profile.regions {
        let (cycles, mark) = (region.tally.total().cycles, region.mark.name());
        let (share, entries) = (percent(cycles, all), plural(region.entries, "time"));
        let cycles = count(cycles);
        writeln!(
            out,
            "\nRegion at {mark}: {cycles} cycles, {share} of the run, entered {entries}"
        )?;
        tables(out, profile, &region.tally, &mut source)?;
    }
    Ok(())
}

fn plural(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

fn tables(
    out: &mut dyn Write,
    profile: &Profile,
    tally: &Tally,
    source: &mut SourceText,
) -> io::Result<()> {
    let total = tally.total();
    let [instructions, fpu] = [total.instructions, total.fpu_instructions].map(count);
    writeln!(out, "{instructions} instructions, {fpu} of them the FPU's")?;
    if total.cycles == 0 {
        return Ok(());
    }
    causes(out, &total)?;
    places(out, "function", &profile.rows(tally, Place::whole_function), &total, source)?;
    let lines = profile.rows(tally, Place::whole_line);
    if lines.iter().any(|(place, _)| !place.file.is_empty()) {
        places(out, "line", &lines, &total, source)?;
    }
    Ok(())
}

fn causes(out: &mut dyn Write, total: &Counters) -> io::Result<()> {
    let mut rows = vec![["cycles", "share", "cause", ""].map(String::from).to_vec()];
    for Cause { name, heading, hint, cycles } in ISSUES.iter().chain(&STALLS) {
        let (cycles, words) = (cycles(total), format!("{name}: {hint}"));
        if cycles > 0 {
            rows.push(vec![
                count(cycles),
                percent(cycles, total.cycles),
                heading.to_string(),
                words,
            ]);
        }
    }
    table(out, &rows)
}

fn places(
    out: &mut dyn Write,
    kind: &str,
    places: &[(Place, Counts)],
    total: &Counters,
    source: &mut SourceText,
) -> io::Result<()> {
    let (common, rare): (Vec<_>, Vec<_>) = (ISSUES.iter().chain(&STALLS))
        .filter(|cause| (cause.cycles)(total) > 0)
        .partition(|cause| share((cause.cycles)(total), total.cycles) >= LEAST_COLUMN_SHARE);
    let row = |it: Counters, name: String, text: String| {
        let other = (!rare.is_empty()).then(|| rare.iter().map(|cause| (cause.cycles)(&it)).sum());
        let parts = common.iter().map(|cause| (cause.cycles)(&it)).chain(other);
        let parts = parts.map(|cycles| if cycles == 0 { ".".into() } else { count(cycles) });
        let first = [count(it.cycles), percent(it.cycles, total.cycles)];
        first.into_iter().chain(parts).chain([name, text]).collect()
    };
    let headings = common.iter().map(|cause| cause.heading).chain(rare.first().map(|_| "other"));
    let headings = ["cycles", "share"].into_iter().chain(headings).chain([kind, ""]);
    let mut rows: Vec<Vec<_>> = vec![headings.map(String::from).collect()];

    let is_hot = |counts| share(Counters::from(counts).cycles, total.cycles) >= LEAST_ROW_SHARE;
    let hot = places.iter().take_while(|(_, counts)| is_hot(counts)).count();
    let (shown, rest) = places.split_at(hot.max(FEWEST_ROWS).min(places.len()));
    for (place, counts) in shown {
        rows.push(row(counts.into(), place.name(), source.line(&place.file, place.line)));
    }
    if !rest.is_empty() {
        let name = plural(rest.len() as u64, "other");
        rows.push(row(sum(rest.iter().map(|(_, counts)| counts)), name, String::new()));
    }
    table(out, &rows)
}

/// The last two columns hold words, and the others figures.
fn table(out: &mut dyn Write, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..rows[0].len()).filter_map(width).collect();
    writeln!(out)?;
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column + 2 < row.len() {
                format!("  {cell:>width$}")
            } else {
                format!("  {cell:width$}")
            }
        });
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}
