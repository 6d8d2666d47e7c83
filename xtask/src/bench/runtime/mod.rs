//! The runtime's cycles and sizes, from C and Rust, beside those of other libraries.

mod rows;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Mesh, Program};

use self::rows::{Figure, Row, Rows};
use super::plot::{self, Bar};
use crate::process::{check, eshmem, root};

const FAMILIES: [(&str, &[&str]); 7] = [
    ("put", &["put"]),
    ("get", &["get"]),
    ("atomics", &["atomics", "bitwise"]),
    ("locks", &["locks"]),
    ("barrier", &["barrier"]),
    ("data collectives", &["broadcast", "collect", "fcollect", "alltoall"]),
    ("reductions", &["reduce", "reduce_float"]),
];
const PE_COUNTS: [usize; 3] = [2, 4, 16];
const MESH_SIDES: [u32; 4] = [4, 8, 16, 32];

/// The rows that ARL's library does not complete, for the reasons in `docs/performance.md`.
fn is_left_out(row: &Row) -> bool {
    let name = row.name.trim_end_matches(" on one PE");
    let others =
        ["set", "swap", "compare_swap", "put and barrier_all", "contended lock round an update"];
    name.starts_with("fetch_") || others.contains(&name)
}

/// One benchmark, built one way.
struct Build {
    rows: Rows,
    /// Its bytes in SRAM: code alone, and with data.
    size: (u64, u64),
}

impl Build {
    fn ours(source: &Path) -> Result<Self> {
        let program = build(source)?;
        let mut rows = Rows::new();
        for pes in PE_COUNTS {
            rows.extend(rows::run(Job::new(&program), pes)?);
        }
        ensure!(rows.values().all(|row| row.is_right), "{} finds wrong data", source.display());
        Ok(Self::new(&program, rows))
    }

    /// Another library may not run on every count of PEs.
    fn theirs(elf: &Path) -> Result<Self> {
        let program = Program::open(elf)?;
        let runs = PE_COUNTS.map(|pes| rows::run(Job::new(&program), pes));
        let rows: Rows = runs.into_iter().flatten().flatten().collect();
        ensure!(!rows.is_empty(), "{} gives no rows; try `eshmem run` on it", elf.display());
        Ok(Self::new(&program, rows))
    }

    fn new(program: &Program, rows: Rows) -> Self {
        let sram = program.footprint().sram;
        Self { rows, size: (sram.code, sram.total()) }
    }
}

pub(super) fn build(source: &Path) -> Result<Program> {
    let folder = root().join("target/benchmarks");
    fs::create_dir_all(&folder)?;
    let elf = folder.join(source.file_name().unwrap_or_default()).with_added_extension("elf");
    let mut command = eshmem();
    let is_c = source.extension().is_some_and(|extension| extension == "c");
    command.env("CARGO_TERM_QUIET", "true").args(if is_c {
        &["cc", "-O3"][..]
    } else {
        &["build"]
    });
    check(command.arg(source).arg("-o").arg(&elf))?;
    Ok(Program::open(elf)?)
}

fn rust_source(name: &str) -> PathBuf {
    root().join(format!("benchmarks/rust/src/bin/{name}.rs"))
}

/// A row's cycles in other builds, over ours in C.
struct Ratios {
    rust: f64,
    baseline: Option<f64>,
    best: Option<f64>,
}

pub fn report(against: &[PathBuf]) -> Result<()> {
    let names = against.iter().map(|folder| folder.file_name().unwrap_or_default().display());
    let columns: String = names.map(|name| format!(" {name} |")).collect();
    let rule = "---:|".repeat(2 + against.len());
    println!("Cycles for one operation. `!` marks wrong data, and `*` a row outside the means.\n");
    println!("| Row | PEs | Bytes | C | Rust |{columns}\n|---|---:|---:|{rule}");

    let (mut sizes, mut means) = (String::new(), Vec::new());
    for (family, programs) in FAMILIES {
        let mut ratios = Vec::new();
        for name in programs {
            let sources = [root().join(format!("benchmarks/c/{name}.c")), rust_source(name)];
            let ours = sources.iter().map(|source| Build::ours(source));
            let elf = format!("{name}.elf");
            let theirs = against.iter().map(|folder| Build::theirs(&folder.join(&elf)));
            let builds = ours.chain(theirs).collect::<Result<Vec<_>>>().context(*name)?;
            ratios.extend(tabulate(&builds));
            let size = |build: &Build| format!(" {} / {} |", build.size.0, build.size.1);
            sizes += &format!("| {name} |{}\n", builds.iter().map(size).collect::<String>());
        }
        means.push((family, mean_ratios(&ratios)));
    }
    println!("\n| Bytes of code / with data | C | Rust |{columns}\n|---|{rule}\n{sizes}");
    summarise(&means)?;
    scaling()
}

/// Prints the rows of one benchmark, and returns the ratios of those that count.
fn tabulate(builds: &[Build]) -> Vec<Ratios> {
    let mut ratios = Vec::new();
    for (row, ours) in &builds[0].rows {
        let figures: Vec<_> = builds.iter().map(|build| build.rows.get(row)).collect();
        let cell = |figure: &Option<&Figure>| match figure {
            Some(it) => format!(" {:.0}{} |", it.cycles, if it.is_right { "" } else { "!" }),
            None => " |".into(),
        };
        let (cells, star) = (figures.iter().map(cell), if is_left_out(row) { "*" } else { "" });
        println!(
            "| {}{star} | {} | {} |{}",
            row.name,
            row.pes,
            row.bytes,
            String::from_iter(cells)
        );
        let ratio = |figure: &Option<&Figure>| Some((*figure)?.cycles / ours.cycles);
        if !is_left_out(row) {
            ratios.push(Ratios {
                rust: ratio(&figures[1]).unwrap_or(f64::NAN),
                baseline: figures.get(2).and_then(ratio),
                best: figures[2..].iter().filter_map(ratio).reduce(f64::min),
            });
        }
    }
    ratios
}

fn mean_ratios<'a>(all: impl IntoIterator<Item = &'a Ratios> + Clone) -> Ratios {
    let mean = |pick: fn(&Ratios) -> Option<f64>| {
        let logarithms: Vec<_> = all.clone().into_iter().filter_map(pick).map(f64::ln).collect();
        let count = logarithms.len() as f64;
        (count > 0.0).then(|| (logarithms.iter().sum::<f64>() / count).exp())
    };
    let rust = mean(|ratios| Some(ratios.rust)).unwrap_or(f64::NAN);
    Ratios { rust, baseline: mean(|ratios| ratios.baseline), best: mean(|ratios| ratios.best) }
}

fn summarise(families: &[(&str, Ratios)]) -> Result<()> {
    let overall = ("all families", mean_ratios(families.iter().map(|(_, ratios)| ratios)));
    println!("| Cycles over C's, geometric mean | Rust | Baseline | Best of the others |");
    println!("|---|---:|---:|---:|");
    let mut bars = Vec::new();
    for (family, Ratios { rust, baseline, best }) in families.iter().chain([&overall]) {
        let [first, second] = [baseline, best].map(|x| x.map_or("".into(), |x| format!("{x:.2}")));
        println!("| {family} | {rust:.2} | {first} | {second} |");
        for (peer, ratio) in [("baseline", baseline), ("best build", best)] {
            let label = format!("{family}, against the {peer}");
            bars.extend(ratio.map(|value| Bar { label, value, allowed: (0.0, 1.0) }));
        }
    }
    if bars.is_empty() {
        println!();
        return Ok(());
    }
    let axis = "Times as fast; the band is the other library's speed";
    plot::bars("performance", "eshmem beside another library, in emulated cycles", axis, &bars)
}

fn scaling() -> Result<()> {
    let program = build(&rust_source("scaling"))?;
    println!("| PEs | Row | Cycles |\n|---:|---|---:|");
    for side in MESH_SIDES {
        let job = Job::new(&program).mesh(Mesh::new(side, side)?);
        for (row, figure) in rows::run(job, (side * side) as usize)? {
            ensure!(figure.is_right, "{} gives wrong data on {} PEs", row.name, row.pes);
            println!("| {} | {} | {:.0} |", row.pes, row.name, figure.cycles);
        }
    }
    Ok(())
}
