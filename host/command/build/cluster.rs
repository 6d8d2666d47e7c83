//! Builds a Rust program for this machine, against its MPI library.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::single_file::{CRATES, crate_name};
use super::toolchain::Toolchain;
use super::{c, cache, diagnostics, is_rust_file, kit, project, runtime_copy};

/// What to say when a part of the library is missing.
pub const INSTALL: &str = "--cluster needs an MPI library. On Debian or Ubuntu, install the packages \
    libopenmpi-dev and openmpi-bin; on a cluster, load its MPI module";

/// How to build a program for a cluster.
#[derive(clap::Args, Hash)]
#[command(next_help_heading = "Building")]
pub struct Options {
    /// Optimise for speed (1, 2, 3) or for size (s, z) [default: 3]
    #[arg(long, value_name = "LEVEL", value_parser = ["1", "2", "3", "s", "z"])]
    opt_level: Option<String>,
    /// Which program to build, in a cargo project that has several
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
}

/// The library's compiler wrapper. It links too, so that a program finds the library when it runs.
#[derive(Hash)]
struct Mpicc {
    name: String,
    /// What it adds to a compiler's flags, which tells one library from another.
    flags: Vec<u8>,
}

impl Mpicc {
    fn find() -> Result<Self> {
        let name = env::var("MPICC").unwrap_or("mpicc".into());
        let shown = Command::new(&name).arg("-show").output();
        let shown = shown.with_context(|| format!("{INSTALL}. Cannot start {name}"))?;
        ensure!(shown.status.success(), "{INSTALL}. `{name} -show` failed");
        Ok(Self { name, flags: shown.stdout })
    }

    fn rustc_flags(&self, as_tests: bool) -> Vec<String> {
        let mut flags = vec![format!("-Clinker={}", self.name), "-Cpanic=abort".into()];
        let for_tests = ["-Zpanic-abort-tests", "-Zallow-features="];
        flags.extend(for_tests.into_iter().filter(|_| as_tests).map(String::from));
        flags
    }

    /// cargo, building for this machine whatever a project's own files say.
    fn cargo(&self, toolchain: &Toolchain, folder: &Path, as_tests: bool) -> Result<Command> {
        let flags = serde_json::to_string(&self.rustc_flags(as_tests))?;
        let mut cargo = toolchain.cargo();
        if as_tests {
            cargo.args(["test", "--no-run"]).env("RUSTC_BOOTSTRAP", "1");
            cargo.env("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "true");
            cargo.args(["--config", "profile.release.package.\"*\".overflow-checks=false"]);
        } else {
            cargo.arg("build").env("CARGO_PROFILE_RELEASE_PANIC", "abort");
        }
        cargo.current_dir(folder).args(["--release", "--target", "host-tuple", "--config"]);
        cargo.arg(format!("target.'cfg(all())'.rustflags={flags}"));
        Ok(cargo)
    }
}

/// Builds a Rust file or a cargo project, and returns its executables. A program has one.
pub fn build(program: &Path, options: &Options, as_tests: bool) -> Result<Vec<PathBuf>> {
    program.metadata().with_context(|| format!("cannot read {}", program.display()))?;
    let (name, is_project) =
        (program.display(), program.is_dir() || program.ends_with("Cargo.toml"));
    ensure!(
        is_project || !c::is_source(program),
        "--cluster is for Rust: build {name} with the cluster's own oshcc or mpicc"
    );
    ensure!(
        is_project || is_rust_file(program),
        "--cluster builds from source, and {name} is no Rust file or cargo project; start what \
         `eshmem build --cluster` made with mpirun or srun"
    );
    let (mpicc, toolchain) = (Mpicc::find()?, Toolchain::find()?);
    if !is_project {
        return Ok(vec![build_file(program, options, as_tests, &mpicc, &toolchain)?]);
    }
    let manifest = if program.is_dir() { program.join("Cargo.toml") } else { program.into() };
    let manifest = manifest.canonicalize().with_context(|| format!("{name} has no Cargo.toml"))?;
    let folder = manifest.with_file_name("");
    runtime_copy::refresh(&folder)?;
    let mut cargo = mpicc.cargo(&toolchain, &folder, as_tests)?;
    let has_feature = |package: &cargo_metadata::Package| {
        package.manifest_path == manifest && package.features.contains_key("cluster")
    };
    if project::wants_packed_runtime(&toolchain, &manifest)? {
        let source = serde_json::to_string(&kit::source()?)?;
        cargo.arg("--config").arg(format!("patch.crates-io.eshmem.path={source}"));
    }
    let mut metadata = cargo_metadata::MetadataCommand::new();
    metadata.cargo_path(toolchain.cargo().get_program()).manifest_path(&manifest).no_deps();
    let metadata = metadata.env("RUSTC_WRAPPER", "").exec()?;
    if as_tests {
        // Tests have other flags, so in one folder each kind of build would undo the other.
        cargo.arg("--target-dir").arg(metadata.target_directory.join("cluster-tests"));
    }
    let has_own = metadata.packages.iter().any(has_feature);
    cargo.args(["--features", if has_own { "cluster" } else { "eshmem/cluster" }]);
    cargo.args(options.bin.iter().flat_map(|name| ["--bin", name]));
    cargo.envs(options.opt_level.iter().map(|level| ("CARGO_PROFILE_RELEASE_OPT_LEVEL", level)));
    let mut artifacts = diagnostics::run_cargo(&mut cargo, &[])?;
    artifacts.retain(|artifact| artifact.profile.test == as_tests);
    artifacts.sort_by(|a, b| a.target.src_path.cmp(&b.target.src_path));
    let built: Vec<_> =
        artifacts.into_iter().filter_map(|it| Some(it.executable?.into())).collect();
    ensure!(as_tests || !built.is_empty(), "the project has no program: add src/main.rs");
    ensure!(
        as_tests || built.len() == 1,
        "the project has several programs: choose one with --bin"
    );
    Ok(built)
}

fn build_file(
    source: &Path,
    options: &Options,
    as_tests: bool,
    mpicc: &Mpicc,
    toolchain: &Toolchain,
) -> Result<PathBuf> {
    let libraries = libraries(mpicc, toolchain)?;
    let folder = cache::folder("cluster-programs", (fs::canonicalize(source)?, options, as_tests))?;
    let work = tempfile::tempdir_in(&folder)?;
    let (stem, built) = (source.file_stem().unwrap_or_default(), work.path().join("program"));

    let mut rustc = toolchain.rustc();
    rustc.args(["--edition=2024", "--crate-name", &crate_name(&stem.to_string_lossy())]);
    rustc.args(mpicc.rustc_flags(as_tests)).args(["-Zallow-features=", "-Cstrip=debuginfo"]);
    rustc.arg(format!("-Copt-level={}", options.opt_level.as_deref().unwrap_or("3")));
    for name in CRATES {
        let mut library = OsString::from(format!("--extern={name}="));
        library.push(libraries.join(format!("lib{name}.rlib")));
        rustc.arg(library);
    }
    if as_tests {
        rustc.args(["--test", "-Coverflow-checks"]);
    }
    diagnostics::run_rustc(rustc.arg("-L").arg(&libraries).arg("-o").arg(&built), source)?;
    // A rename never shows half a file to another run of the same program.
    let executable = folder.join(stem);
    fs::rename(built, &executable)?;
    Ok(executable)
}

/// A folder with the `eshmem` crate and all that it depends on, built for this machine.
fn libraries(mpicc: &Mpicc, toolchain: &Toolchain) -> Result<PathBuf> {
    let source = kit::source()?;
    cache::entry("cluster-libraries", (&source, mpicc, toolchain), |folder| {
        eprintln!("eshmem: building the runtime for this machine, once");
        let target = cache::folder("cluster-target", (mpicc, toolchain))?;
        let _lock = cache::lock(&target)?;
        kit::touch(&source)?;
        let mut cargo = mpicc.cargo(toolchain, &source, false)?;
        cargo.args(["--features=cluster", "--locked", "--quiet", "--target-dir"]).arg(&target);
        let built = diagnostics::run_cargo(cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "3"), &[]);
        let for_macros = target.join("release");
        for artifact in built.context("cannot build the runtime")? {
            for file in &artifact.filenames {
                let is_library = file.extension() == Some("rlib") && !file.starts_with(&for_macros);
                if is_library || artifact.target.is_proc_macro() {
                    let name = format!("lib{}", artifact.target.name.replace('-', "_"));
                    fs::copy(
                        file,
                        folder.join(name).with_extension(file.extension().unwrap_or("")),
                    )?;
                }
            }
        }
        Ok(())
    })
}
