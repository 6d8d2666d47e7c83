//! Writes a run as one HTML page, with no script and nothing to fetch.
//!
//! Every picture has a fixed number of cells, so the page does not grow with the run.

mod cycles;
mod memory;
mod mesh;
mod time;

use std::fmt::{self, Display, Formatter, from_fn};
use std::io::{self, Write};

use eshmem_contract::memory::CLOCK_HZ;
use eshmem_emulator::Counters;
use eshmem_host::{Outcome, Program};

use crate::Finding;
use crate::figures::{count, percent, share};
use crate::profile::Profile;
use crate::timeline::Timeline;
use crate::traffic::Traffic;

const STYLE: &str = include_str!("style.css");
const LONGEST_DIAGNOSIS: usize = 1 << 16;

pub struct Run<'a> {
    pub program: &'a Program,
    pub outcome: &'a Outcome,
    pub timeline: &'a Timeline,
    pub profile: &'a Profile,
    pub traffic: &'a Traffic,
    /// There are none to list unless the run was checked.
    pub findings: Option<&'a [Finding]>,
    pub counters: Vec<Counters>,
    /// The lowest address that any PE's stack reached.
    pub lowest_stack: Option<u32>,
    /// The symmetric heap's highest end, and the private heap's greatest size.
    pub heap_peaks: [u32; 2],
}

type Part = fn(&mut Formatter, &Run) -> fmt::Result;

/// Each section's id, its title, how to read it, and what draws it.
const SECTIONS: [(&str, &str, &str, Part); 7] = [
    (
        "mesh",
        "Links",
        "A packet goes along its row, and then along a column. A link carries at most one packet of up to 8 bytes a cycle, so hot links are where transfers queue.",
        mesh::links,
    ),
    (
        "matrix",
        "Bytes from PE to PE",
        "A row is where data came from, and a column where it went. Neighbours' exchanges lie along the diagonal, and a PE that all others use makes a cross.",
        mesh::matrix,
    ),
    (
        "timeline",
        "Timeline",
        "Each moment's height is shared out by what the PE was doing. A PE that waits is ahead of another: look for the one that computes meanwhile.",
        time::timeline,
    ),
    (
        "functions",
        "Cycles by function",
        "Summed over all PEs. A library call is listed under the line that made it.",
        cycles::functions,
    ),
    (
        "stalls",
        "Cycles by stall cause",
        "In each cycle a core issues one or two instructions, or loses it to one of these.",
        cycles::stalls,
    ),
    (
        "lines",
        "Hot lines",
        "Summed over all PEs, with inlined code under its own line. The grey part of a bar is stalls. <code>--profile</code> gives every cause.",
        cycles::lines,
    ),
    (
        "memory",
        "Memory of each core",
        "Four banks of 8 KiB, each serving one access a cycle. A loop runs fastest with its code, its data and incoming transfers in different banks.",
        memory::banks,
    ),
];

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    write!(out, "{}", from_fn(|f| page(f, run)))
}

fn page(f: &mut Formatter, run: &Run) -> fmt::Result {
    let name = text(run.program.name());
    writeln!(
        f,
        "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
         <title>{name}: eshmem report</title>\n<style>\n{STYLE}</style>\n<header><h1>{name}</h1>"
    )?;
    summary(f, run)?;
    writeln!(f, "</header>\n<main>")?;
    problems(f, run)?;
    for (id, title, guide, draw) in SECTIONS {
        writeln!(f, "<section id='{id}'><h2>{title}</h2>\n<p>{guide}</p>")?;
        draw(f, run)?;
        writeln!(f, "</section>")?;
    }
    let version = env!("CARGO_PKG_VERSION");
    writeln!(
        f,
        "</main>\n<footer>Emulated by eshmem {version}. Point at a link, a cell or a symbol for its figures.</footer>\n</html>"
    )
}

fn summary(f: &mut Formatter, run: &Run) -> fmt::Result {
    let Outcome { mesh, cycles, pes, .. } = run.outcome;
    let [worked, waited] = [0, 1].map(|kind| run.timeline.cycles.iter().map(|it| it[kind]).sum());
    let milliseconds = 1e3 * *cycles as f64 / f64::from(CLOCK_HZ);
    let mut figures = vec![
        (count(pes.len() as u64), format!("of the {}×{} cores ran", mesh.rows(), mesh.columns())),
        (count(*cycles), format!("emulated cycles, or {milliseconds:.3} ms")),
        (count(run.traffic.total_bytes()), "bytes over the mesh".into()),
        (percent(waited, worked + waited), "of the cycles were waits".into()),
    ];
    figures.push(match run.findings {
        Some(findings) => (count(findings.len() as u64), "found by the check".into()),
        None => (run.outcome.status().to_string(), "exit status".into()),
    });
    write!(f, "<ul class='figures'>")?;
    figures.iter().try_for_each(|(value, what)| write!(f, "<li><b>{value}</b> {what}"))?;
    writeln!(f, "</ul>")
}

fn problems(f: &mut Formatter, run: &Run) -> fmt::Result {
    let findings = run.findings.unwrap_or_default().iter().map(|finding| format!("{finding}\n"));
    let mut all = findings.collect::<String>() + &run.outcome.diagnosis();
    if all.is_empty() {
        return Ok(());
    }
    all.truncate(all.floor_char_boundary(LONGEST_DIAGNOSIS));
    writeln!(
        f,
        "<section id='problems'><h2>What went wrong</h2><pre>{}</pre></section>",
        text(&all)
    )
}

/// The program's own words, fit to stand between tags.
fn text(words: &str) -> impl Display {
    html_escape::encode_text(words)
}

/// Says what each class's colour stands for.
fn legend(f: &mut Formatter, entries: &[(&str, &str)]) -> fmt::Result {
    write!(f, "<ul class='legend'>")?;
    entries.iter().try_for_each(|(class, what)| write!(f, "<li><i class='{class}'></i>{what}"))?;
    writeln!(f, "</ul>")
}

/// Names the PEs from `first` on in a group of `size`, of `pes` in all.
fn group(first: usize, size: usize, pes: usize) -> String {
    eshmem_host::name_pes(first..pes.min(first + size))
}
