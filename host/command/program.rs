//! The PROGRAM that every subcommand takes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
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

impl ProgramOptions {
    pub fn path(&self) -> &Path {
        &self.program
    }

    /// Reads the program, building it first if need be.
    pub fn open(&self) -> Result<Program> {
        self.open_exchanging(Vec::new())
    }

    /// Likewise, for a run in which the host reaches these variables.
    pub fn open_exchanging(&self, exchanged: Vec<String>) -> Result<Program> {
        if !build::is_source(&self.program) {
            return Ok(Program::open(&self.program)?);
        }
        let mut options = self.build.clone();
        options.exchanged = exchanged;
        let elf = build::build(&self.program, &options)?;
        let folder = build::source_folder(&self.program);
        Ok(Program::open_with_source(&elf, &folder)?.named(&self.name(&elf)))
    }

    /// Builds the program and copies its ELF file to `output`.
    pub fn build_to(&self, output: Option<PathBuf>) -> Result<()> {
        let elf = build::build(&self.program, &self.build)?;
        let is_chosen = output.is_some();
        let output = output.unwrap_or_else(|| format!("{}.elf", self.name(&elf)).into());
        overwrite::ensure_safe(&[("-o", &output)], &[&self.program])?;
        // Reading first keeps the contents when the output is the built file itself.
        fs::read(&elf)
            .and_then(|contents| fs::write(&output, contents))
            .with_context(|| format!("cannot write {}", output.display()))?;
        if !is_chosen {
            eprintln!("built {}", output.display());
        }
        Ok(())
    }

    /// A source file's name, or that of a project's binary.
    fn name(&self, elf: &Path) -> String {
        let is_project = self.program.is_dir() || self.program.ends_with("Cargo.toml");
        let named = if is_project { elf } else { &self.program };
        named.file_stem().unwrap_or_default().to_string_lossy().into()
    }
}
