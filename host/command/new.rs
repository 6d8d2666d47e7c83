//! `eshmem new`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::build;

/// What every project has.
const COMMON: [(&str, &str); 1] = [(".gitignore", "/target\n/.eshmem\n")];

const DEVICE: [(&str, &str); 5] = [
    ("Cargo.toml", include_str!("template/manifest.toml")),
    (".cargo/config.toml", include_str!("template/config.toml")),
    (".vscode/launch.json", include_str!("template/launch.json")),
    (".vscode/tasks.json", include_str!("template/tasks.json")),
    ("rust-toolchain.toml", include_str!("../../rust-toolchain.toml")),
];

const HOST: [(&str, &str); 5] = [
    ("Cargo.toml", include_str!("template/host/manifest.toml")),
    (".cargo/config.toml", include_str!("template/host/config.toml")),
    ("build.rs", include_str!("template/host/build.rs")),
    ("src/main.rs", include_str!("template/host/main.rs")),
    ("src/shared.rs", include_str!("template/host/shared.rs")),
];

/// Crates that a program depends on, and folders that cargo puts beside it.
const TAKEN: [&str; 12] = [
    "alloc",
    "anyhow",
    "build",
    "bytemuck",
    "core",
    "crate",
    "deps",
    "eshmem",
    "examples",
    "incremental",
    "self",
    "test",
];

pub fn create(folder: &Path, has_host: bool) -> Result<()> {
    let name = package_name(folder)?;
    let is_free = fs::read_dir(folder).map_or(!folder.exists(), |mut files| {
        files.all(|file| file.is_ok_and(|file| file.file_name() == ".git"))
    });
    ensure!(is_free, "{} already exists and is not empty: choose another name", folder.display());
    let device =
        |folder, name, main| write(folder, name, &[&DEVICE[..], &[("src/main.rs", main)]].concat());
    let kernel = folder.join("kernel");
    if has_host {
        write(folder, &name, &HOST)?;
        device(&kernel, "kernel", include_str!("template/host/kernel.rs"))?;
    } else {
        device(folder, &name, include_str!("template/main.rs"))?;
    }
    eprintln!("made {}: go there and try `cargo run` and `cargo test`", folder.display());
    Ok(())
}

fn write(folder: &Path, name: &str, files: &[(&str, &str)]) -> Result<()> {
    for (file, text) in COMMON.iter().chain(files) {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text.replace("PACKAGE_NAME", name)))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    build::refresh_runtime_copy(folder)
}

/// The folder's name, with a dash for each run of what cargo would refuse.
fn package_name(folder: &Path) -> Result<String> {
    let folder = std::path::absolute(folder)?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    let is_taken = TAKEN.contains(&name.as_str()) || name.starts_with("eshmem-");
    let is_usable = name.starts_with(char::is_alphabetic) && !is_taken;
    Ok(if is_usable { name } else { format!("program-{name}").trim_end_matches('-').to_owned() })
}
