//! A project's `.eshmem` folder: the `eshmem` crate as this command carries it.
//!
//! It gives the project a dependency with a relative path, which git ignores.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

use super::kit;

const FOLDER: &str = ".eshmem";
const STAMP: &str = "made-by";

/// Brings the copy up to date, in the project around `start` that names one.
pub fn refresh(start: &Path) -> Result<()> {
    let names_copy = |folder: &&Path| {
        let manifest = fs::read_to_string(folder.join("Cargo.toml"));
        manifest.is_ok_and(|text| text.contains(&format!("\"{FOLDER}\"")))
    };
    let Some(project) = start.ancestors().find(names_copy) else { return Ok(()) };
    let folder = project.join(FOLDER);
    write(&folder).with_context(|| format!("cannot write {}", folder.display()))
}

fn write(folder: &Path) -> Result<()> {
    // New files make cargo build again, which a new link stage needs as much as a new runtime.
    let stamp = format!("{:?}", std::env::current_exe()?.metadata()?.modified()?);
    let is_current = || fs::read_to_string(folder.join(STAMP)).is_ok_and(|found| found == stamp);
    if is_current() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let lock = File::open(folder)?;
    lock.lock()?;
    if !is_current() {
        kit::unpack(folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
        fs::write(folder.join(STAMP), &stamp)?;
    }
    Ok(())
}
