//! The PROGRAM that every subcommand takes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eshmem_host::Program;

use crate::build::{self, BuildOptions};
use crate::overwrite;

/// A program, and how to build it if it is source.
#[derive(clap::Args)]
pub struct ProgramOptions {
    /// A source file, a cargo project, or an Epiphany ELF file
    program: PathBuf,
    #[command(flatten)]
    build: BuildOptions,
}

/// A program to build, and where it goes.
#[derive(clap::Parser)]
pub struct Target {
    /// Where to put the ELF file [default: NAME.elf]
    #[arg(short, long, value_name = "ELF")]
    output: Option<PathBuf>,
    /// Build it for a host program, and tell cargo its sources
    #[arg(long, hide = true)]
    for_cargo: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

/// Reads the programs of one job, in which the host reaches the `exchanged` variables. Those that are
/// source are built first, together.
pub fn open_together(programs: &[&ProgramOptions], exchanged: &[String]) -> Result<Vec<Program>> {
    let sources = programs.iter().filter(|it| build::is_source(&it.program)).map(|it| {
        let mut options = it.build.clone();
        options.exchanged = exchanged.to_vec();
        (it.path(), options)
    });
    let mut built = build::build_together(sources.collect())?.into_iter();
    let open = |it: &&ProgramOptions| match build::is_source(&it.program).then(|| built.next()) {
        Some(Some(elf)) => Ok(Program::open_with_source(&elf, &build::source_folder(&it.program))?
            .named(&it.name(&elf))),
        _ => Ok(Program::open(&it.program)?),
    };
    programs.iter().map(open).collect()
}

/// Builds the programs together, and copies each ELF file to its output.
pub fn build_targets(targets: &[Target]) -> Result<()> {
    let sources = targets.iter().map(|target| {
        let mut options = target.program.build.clone();
        options.exchanges_all = target.for_cargo;
        (target.program.path(), options)
    });
    let built = build::build_together(sources.collect())?;
    let output = |(target, elf): (&Target, &PathBuf)| {
        target.output.clone().unwrap_or_else(|| format!("{}.elf", target.program.name(elf)).into())
    };
    let outputs: Vec<_> = targets.iter().zip(&built).map(output).collect();
    let inputs: Vec<_> = targets.iter().map(|target| target.program.path()).collect();
    for (index, output) in outputs.iter().enumerate() {
        let is_taken = outputs[..index].contains(output);
        ensure!(!is_taken, "two programs would go into {}: give each its own -o", output.display());
        overwrite::ensure_safe(&[("-o", output)], &inputs)?;
    }
    for ((target, elf), output) in targets.iter().zip(&built).zip(&outputs) {
        // Reading first keeps the contents when the output is the built file itself.
        fs::read(elf)
            .and_then(|contents| fs::write(output, contents))
            .with_context(|| format!("cannot write {}", output.display()))?;
        if target.for_cargo {
            build::list_sources(target.program.path(), elf)?;
        } else if target.output.is_none() {
            eprintln!("built {}", output.display());
        }
    }
    Ok(())
}

impl ProgramOptions {
    pub fn path(&self) -> &Path {
        &self.program
    }

    pub fn build_for_debugging(&mut self) {
        self.build.link.debug = true;
    }

    /// Reads the program, building it first if need be.
    pub fn open(&self) -> Result<Program> {
        Ok(open_together(&[self], &[])?.remove(0))
    }

    /// A source file's name, or that of a project's binary.
    fn name(&self, elf: &Path) -> String {
        let is_project = self.program.is_dir() || self.program.ends_with("Cargo.toml");
        let named = if is_project { elf } else { &self.program };
        named.file_stem().unwrap_or_default().to_string_lossy().into()
    }
}
