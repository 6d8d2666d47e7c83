//! Keeps an output file from taking the place of an input, or of another output.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// What programs are made of. A build reads more such files than its command line names.
const SOURCE_EXTENSIONS: &str = "rs c h cc cpp cxx c++ C hh hpp hxx inc";
const SOURCE_NAMES: [&str; 4] = ["Cargo.toml", "Cargo.lock", "rust-toolchain.toml", "config.toml"];

/// A file that the command is to write, and the option that names it.
pub type Output<'a> = (&'a str, &'a Path);

/// Checks, before any work is done, that each output can be written and replaces no source file, no
/// input and no other output.
pub fn ensure_safe(outputs: &[Output], inputs: &[&Path]) -> Result<()> {
    for &(option, path) in outputs {
        ensure!(
            !is_source(path) || inputs.iter().any(|input| is_same_file(path, input)),
            "{} is a source file; give {option} another file",
            path.display()
        );
    }
    ensure_apart(outputs, inputs)
}

/// Likewise, for outputs that may be source themselves, as a preprocessor's are.
pub fn ensure_apart(outputs: &[Output], inputs: &[&Path]) -> Result<()> {
    // Only the file system knows every spelling of a path, so each output exists for a moment.
    let mut made = Made(Vec::new());
    for (index, &(option, path)) in outputs.iter().enumerate() {
        let shown = path.display();
        let is_input = inputs.iter().any(|input| is_same_file(path, input));
        ensure!(!is_input, "{shown} is an input; give {option} another file");
        if let Some((other, _)) = outputs[..index].iter().find(|it| is_same_file(path, it.1)) {
            bail!("{other} writes {shown} too; give {option} another file");
        }
        made.probe(path).with_context(|| format!("cannot write {shown}"))?;
    }
    Ok(())
}

/// Devices and pipes keep nothing, so they can be shared.
fn is_same_file(first: &Path, second: &Path) -> bool {
    let identity = |path: &Path| {
        let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
        Some((metadata.dev(), metadata.ino()))
    };
    identity(first).is_some_and(|first| Some(first) == identity(second))
}

fn is_source(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.split(' ').any(|known| extension == known)
        || SOURCE_NAMES.iter().any(|name| path.ends_with(name))
}

/// Empty files, which go when this does.
struct Made(Vec<PathBuf>);

impl Made {
    fn probe(&mut self, path: &Path) -> std::io::Result<()> {
        match path.metadata() {
            // To open a pipe would be to wait for its reader, and then to end its input.
            Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => {}
            Ok(_) => drop(File::options().append(true).open(path)?),
            Err(_) => {
                File::options().append(true).create(true).open(path)?;
                self.0.push(path.canonicalize()?);
            }
        }
        Ok(())
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        for path in &self.0 {
            // At worst, an empty file stays where the output was to be.
            let _ = fs::remove_file(path);
        }
    }
}
