//! Rust files in a program that also has C in it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::library::Library;
use crate::build::paths::Names;
use crate::build::{diagnostics, single_file};

/// Builds each source as a crate, and joins them with the runtime, which they share with the C.
pub fn with_runtime(library: &Library, sources: &[&Path], work: &Path) -> Result<PathBuf> {
    let names: Vec<_> = (0..sources.len()).map(|index| format!("program_{index}")).collect();
    for (name, source) in names.iter().zip(sources) {
        let mut rustc = library.rustc(&single_file::CRATES);
        rustc.args(["--crate-name", name, "--crate-type=rlib", "-Clinker-plugin-lto"]);
        rustc.args(["-Copt-level=3", "-Zallow-features=", "--out-dir"]).arg(work);
        rustc.args(Names::beside(source)?.for_rustc());
        diagnostics::run_rustc(&mut rustc, source)?;
    }
    library.join(&names, work)
}
