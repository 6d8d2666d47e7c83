//! `cargo xtask dist`.

use std::env::consts::{ARCH, OS};
use std::fs::File;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::board;
use crate::process::{cargo, check, root};

/// Writes the archive, and prints where it is. The command carries all that device builds need.
pub fn dist(with_board: bool) -> Result<()> {
    check(cargo().args(["build", "--release", "--locked", "--bin=eshmem", "--target-dir=target"]))?;
    let folder = board::empty_folder(&root().join("target/dist"))?;
    let name = format!("eshmem-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let path = folder.join(format!("{name}.tar.gz"));
    let mut archive =
        tar::Builder::new(GzEncoder::new(File::create(&path)?, Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.sparse(false);

    archive.append_path_with_name(
        root().join("target/release/eshmem"),
        format!("{name}/bin/eshmem"),
    )?;
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        archive.append_path_with_name(root().join(file), format!("{name}/{file}"))?;
    }
    for part in ["docs", "device/examples"] {
        archive.append_dir_all(format!("{name}/{part}"), root().join(part))?;
    }
    if with_board {
        let parallella = board::empty_folder(&folder.join("parallella"))?;
        board::fill_with_self_test(&parallella, None)?;
        archive.append_dir_all(format!("{name}/parallella"), parallella)?;
    }
    archive.into_inner()?.finish()?;
    println!("{}", path.display());
    Ok(())
}
