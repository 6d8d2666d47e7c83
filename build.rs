//! Packs the device crates into the command, so that it builds programs with no checkout.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const LEFT_OUT: [&str; 2] = ["target", "examples"];

fn main() -> io::Result<()> {
    // Read now, not when this script is compiled: a target folder may be copied or shared.
    let root = env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR");
    let device = Path::new(&root).join("device");
    let mut table = String::new();
    let mut hasher = DefaultHasher::new();
    let entries = walkdir::WalkDir::new(&device).min_depth(1).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !LEFT_OUT.iter().any(|&n| entry.file_name() == n)) {
        let entry = entry?;
        let path = entry.path();
        println!("cargo::rerun-if-changed={}", path.display());
        if entry.file_type().is_file() {
            let name = path.strip_prefix(&device).expect("the walk stays inside its root");
            (name, fs::read(path)?).hash(&mut hasher);
            table += &format!("({name:?}, include_bytes!({path:?})),\n");
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let hash = hasher.finish();
    let code = format!("const FILES: &[(&str, &[u8])] = &[{table}];\nconst HASH: u64 = {hash};\n");
    fs::write(out.join("device_files.rs"), code)
}
