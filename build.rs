//! Packs the device crates and the host library into the command, so that it needs no checkout.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const LEFT_OUT: [&str; 3] = ["target", "examples", "tests"];

/// The crates in `host` that a host program uses.
const HOST_CRATES: [&str; 8] =
    ["board", "build", "chip", "emulator", "isa", "library", "observer", "source-map"];

fn main() -> io::Result<()> {
    // Read now, not when this script is compiled: a target folder may be copied or shared.
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    let device = root.join("device");
    let (table, hash) = pack(&device, std::slice::from_ref(&device))?;
    fs::write(out.join("device_files.rs"), format!("{table}const HASH: u64 = {hash};\n"))?;
    let (table, _) = pack(&root, &HOST_CRATES.map(|name| root.join("host").join(name)))?;
    fs::write(out.join("host_files.rs"), table)
}

/// The code for a table of the files in `folders`, named from `root`, and their hash.
fn pack(root: &Path, folders: &[PathBuf]) -> io::Result<(String, u64)> {
    let (mut rows, mut hasher) = (String::new(), DefaultHasher::new());
    for folder in folders {
        let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|it| !LEFT_OUT.iter().any(|&name| it.file_name() == name))
        {
            let entry = entry?;
            let path = entry.path();
            println!("cargo::rerun-if-changed={}", path.display());
            if entry.file_type().is_file() {
                let name = path.strip_prefix(root).expect("the walk stays inside its root");
                (name, fs::read(path)?).hash(&mut hasher);
                rows += &format!("({name:?}, include_bytes!({path:?})),\n");
            }
        }
    }
    Ok((format!("const FILES: &[(&str, &[u8])] = &[{rows}];\n"), hasher.finish()))
}
