//! The runtime's cycles and sizes, from C and Rust, beside those of other libraries.

mod ratios;
mod rows;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Mesh, Program};

use self::ratios::Ratios;
use self::rows::{FAMILIES, Figure, Rows};
use crate::process::{check, eshmem, root};

const PE_COUNTS: [usize; 3] = [2, 4, 16];
const MESH_SIDES: [u32; 4] = [4, 8, 16, 32];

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

pub fn report(against: &[PathBuf]) -> Result<()> {
    let names = against.iter().map(|folder| folder.file_name().unwrap_or_default().display());
    let columns: String = names.map(|name| format!(" {name} |")).collect();
    let rule = "---:|".repeat(2 + against.len());
    println!("Cycles for one operation. `!` marks wrong data.\n");
    println!("| Row | PEs | Bytes | C | Rust |{columns}\n|---|---:|---:|{rule}");

    let (mut sizes, mut families) = (String::new(), Vec::new());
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
        families.push((family, ratios));
    }
    println!("\n| Bytes of code / with data | C | Rust |{columns}\n|---|{rule}\n{sizes}");
    ratios::summarise(&families)?;
    scaling()
}

/// Prints the rows of one benchmark, and returns their ratios.
fn tabulate(builds: &[Build]) -> Vec<Ratios> {
    let mut ratios = Vec::new();
    for (row, ours) in &builds[0].rows {
        let figures: Vec<_> = builds.iter().map(|build| build.rows.get(row)).collect();
        let cell = |figure: &Option<&Figure>| match figure {
            Some(it) => format!(" {:.0}{} |", it.cycles, if it.is_right { "" } else { "!" }),
            None => " |".into(),
        };
        let cells = figures.iter().map(cell);
        println!("| {} | {} | {} |{}", row.name, row.pes, row.bytes, String::from_iter(cells));
        let ratio = |figure: &Option<&Figure>| Some((*figure)?.cycles / ours.cycles);
        ratios.push(Ratios {
            row: row.clone(),
            rust: ratio(&figures[1]),
            baseline: figures.get(2).and_then(ratio),
            best: figures[2..].iter().filter_map(ratio).reduce(f64::min),
        });
    }
    ratios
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
