//! Turns a program's source into an Epiphany ELF file.

mod c;
pub mod cache;
pub mod cluster;
mod diagnostics;
mod harness;
mod host_kit;
mod host_script;
mod kit;
mod link_options;
mod linker;
mod paths;
mod project;
mod runtime_copy;
mod rust_source;
mod single_file;
mod sysroot;
mod toolchain;
mod wrapper;

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

pub use c::cc;
pub use host_script::list_sources;
use link_options::Together;
pub use linker::as_linker;
pub use runtime_copy::refresh as refresh_runtime_copy;
pub use wrapper::as_wrapper;

/// How to build a program from source.
#[derive(clap::Args, Clone, Debug, Default, Hash)]
#[command(next_help_heading = "Building")]
pub struct BuildOptions {
    /// Where code and constants go. DRAM makes room in SRAM, and is far slower [default: sram; for C, the first that fits]
    #[arg(long, value_enum)]
    pub layout: Option<linker::Layout>,
    /// Optimise for speed (1, 2, 3) or for size (s, z) [default: 3; for C, 2]
    #[arg(long, value_name = "LEVEL", value_parser = ["1", "2", "3", "s", "z"])]
    pub opt_level: Option<String>,
    /// Which program to build, in a cargo project that has several
    #[arg(long, value_name = "NAME")]
    pub bin: Option<String>,
    #[command(flatten)]
    pub link: link_options::LinkOptions,
    /// The C variables that the host will reach by name, and that the optimiser must leave whole.
    #[arg(skip)]
    pub exchanged: Vec<String>,
    /// Whether to leave all C variables whole, for a host or another program to reach.
    #[arg(skip)]
    pub exchanges_all: bool,
    #[arg(skip)]
    as_tests: bool,
}

impl BuildOptions {
    fn opt_level(&self) -> &str {
        self.opt_level.as_deref().unwrap_or(if self.link.debug { "0" } else { "3" })
    }

    fn debug_info(&self) -> &str {
        if self.link.debug { "full" } else { "line-tables-only" }
    }
}

/// Whether `program` has to be built before it can run.
pub fn is_source(program: &Path) -> bool {
    program.is_dir()
        || program.ends_with("Cargo.toml")
        || is_rust_file(program)
        || c::is_source(program)
}

fn is_rust_file(program: &Path) -> bool {
    program.extension().is_some_and(|extension| extension == "rs")
}

/// Builds one source file or a cargo project, and returns where the ELF file is.
pub fn build(program: &Path, options: &BuildOptions) -> Result<PathBuf> {
    program.metadata().with_context(|| format!("cannot read {}", program.display()))?;
    if is_rust_file(program) {
        single_file::build(program, options)
    } else if c::is_source(program) && !program.is_dir() {
        c::build(program, options)
    } else if program.is_dir() {
        project::build(&program.join("Cargo.toml"), options)
    } else if is_source(program) {
        project::build(program, options)
    } else {
        bail!("cannot build {}: give a source file or a cargo project", program.display())
    }
}

/// Builds programs so that they can share a job, and returns where their ELF files are.
pub fn build_together(programs: Vec<(&Path, BuildOptions)>) -> Result<Vec<PathBuf>> {
    if programs.len() < 2 {
        return programs.iter().map(|(program, options)| build(program, options)).collect();
    }
    let names: Vec<_> = programs.iter().map(|(program, _)| program.display().to_string()).collect();
    let group = BuildHasherDefault::<DefaultHasher>::new().hash_one(&programs);
    let built = eshmem_link::build_together(&names, |index, agreement| {
        let (program, mut options) = programs[index].clone();
        options.exchanges_all = true;
        let together = Together { member: (group, index), agreement: agreement.into() };
        let note = options.link.together.insert(together).note();
        build(program, &options).map(|elf| (elf, std::fs::read_to_string(note).ok()))
    })?;
    for (name, (_, note)) in names.iter().zip(&built) {
        note.iter().for_each(|note| eprintln!("eshmem: {name}: {note}"));
    }
    Ok(built.into_iter().map(|(elf, _)| elf).collect())
}

/// Builds a Rust file or a cargo project as tests, and returns where the ELF files are.
pub fn tests(program: &Path, options: &BuildOptions) -> Result<Vec<PathBuf>> {
    if program.is_dir() {
        project::tests(&program.join("Cargo.toml"), options)
    } else if program.ends_with("Cargo.toml") {
        project::tests(program, options)
    } else if is_rust_file(program) {
        Ok(vec![build(program, &BuildOptions { as_tests: true, ..options.clone() })?])
    } else {
        bail!("{} can hold no tests: give a Rust file or a cargo project", program.display())
    }
}

/// The folder from which a program names its own files, once it is built. An ELF file's is unknown.
pub fn source_folder(program: &Path) -> PathBuf {
    let folder = if program.is_dir() || program.ends_with("Cargo.toml") {
        let project = program.canonicalize().unwrap_or_default();
        project.ancestors().find(|folder| folder.join("Cargo.lock").exists()).map(PathBuf::from)
    } else {
        let source = std::path::absolute(program).ok().filter(|_| is_source(program));
        source.map(|source| source.with_file_name(""))
    };
    folder.unwrap_or_default()
}

/// The `library` folder of Rust's source, fetched if need be.
pub fn rust_source() -> Result<PathBuf> {
    Ok(rust_source::find(&toolchain::Toolchain::find()?)?.0)
}

/// What the paths of the runtime and of Rust's own crates start with in a program, and their folders.
pub fn library_sources() -> Result<[(&'static str, PathBuf); 2]> {
    Ok([("/eshmem", kit::source()?), ("library", rust_source()?)])
}

/// Runs a cargo command, such as `clippy` or `doc`, set up for the device.
pub fn cargo(arguments: &[OsString]) -> Result<ExitCode> {
    let toolchain = toolchain::Toolchain::find()?;
    wrapper::relay(project::cargo(&toolchain, &std::env::current_dir()?)?.args(arguments))
}
