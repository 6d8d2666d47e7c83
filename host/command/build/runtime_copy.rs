//! A project's `.eshmem` folder: the `eshmem` crate, or the host library, as this command carries it.
//!
//! It gives the project a dependency with a relative path, which git ignores.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

use super::{host_kit, kit};

const FOLDER: &str = ".eshmem";
const STAMP: &str = "made-by";

type Unpack = fn(&Path) -> Result<()>;

/// How a manifest names the folder, for a host project and else for a device project.
const KITS: [(&str, Unpack); 2] =
    [("\".eshmem/host/", host_kit::unpack), ("\".eshmem\"", kit::unpack)];

/// Brings the copy up to date, in the project around `start` that names one.
pub fn refresh(start: &Path) -> Result<()> {
    let named_copy = |project: &Path| {
        let manifest = fs::read_to_string(project.join("Cargo.toml")).ok()?;
        let (_, unpack) = KITS.iter().find(|(path, _)| manifest.contains(path))?;
        Some((project.join(FOLDER), *unpack))
    };
    let Some((folder, unpack)) = start.ancestors().find_map(named_copy) else { return Ok(()) };
    write(&folder, unpack).with_context(|| format!("cannot write {}", folder.display()))
}

fn write(folder: &Path, unpack: Unpack) -> Result<()> {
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
        unpack(folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
        fs::write(folder.join(STAMP), &stamp)?;
    }
    Ok(())
}
