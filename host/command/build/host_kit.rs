//! The host library's crates, as this command carries them for host projects.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::kit;

include!(concat!(env!("OUT_DIR"), "/host_files.rs"));

/// Writes them into `folder`, laid out as in the repository.
pub fn unpack(folder: &Path) -> Result<()> {
    kit::write_files(FILES, folder)?;
    // The crates take their versions and dependencies from it.
    let manifest = include_str!("../../../Cargo.toml");
    let tables = manifest.split("\n\n").filter(|table| table.starts_with("[workspace."));
    fs::write(folder.join("Cargo.toml"), tables.collect::<Vec<_>>().join("\n\n"))?;
    kit::unpack(&folder.join("device"))
}
