//! The folder in which builds keep what they share. Any number may use it at once.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Where the cache is.
pub fn root() -> Result<PathBuf> {
    Ok(match std::env::var_os("ESHMEM_CACHE") {
        Some(root) => std::path::absolute(root)?,
        None => dirs::cache_dir().context("no cache folder: set ESHMEM_CACHE")?.join("eshmem"),
    })
}

/// The folder of the entry for `key`, made if need be.
pub fn folder(kind: &str, key: impl Hash) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let folder = root()?.join(kind).join(format!("{:016x}", hasher.finish()));
    fs::create_dir_all(&folder).with_context(|| {
        format!("cannot make {}: set ESHMEM_CACHE to a folder you can write", folder.display())
    })?;
    Ok(folder)
}

/// The folder of the entry for `key`, which `fill` fills once. An interrupted fill starts over.
pub fn entry(
    kind: &str,
    key: impl Hash,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = folder(kind, key)?;
    let finished = folder.join(".finished");
    if !finished.exists() {
        let _lock = lock(&folder)?;
        if !finished.exists() {
            fs::remove_dir_all(&folder)?;
            fs::create_dir_all(&folder)?;
            fill(&folder)?;
            File::create(finished)?;
        }
    }
    Ok(folder)
}

/// Keeps other builds out of `folder` until the result is dropped or the process ends.
pub fn lock(folder: &Path) -> Result<File> {
    let file = File::create(folder.with_extension("lock"))?;
    file.lock()?;
    Ok(file)
}
