//! Names what programs for the chip may need, and eshmem does not have.

use anyhow::{Result, bail, ensure};

use super::tokens::Source;

pub const COPRTHR: &str = "COPRTHR is not supported: start the cores from a host program with \
    e-hal, or with `eshmem run`, and let them talk through e-lib, SHMEM or MPI";

/// The starts of the names of its headers.
const COPRTHR_HEADERS: [&str; 4] = ["coprthr", "esyscall.h", "stdcl.h", "e32_opencl_ext.h"];

/// Takes the messages of a preprocessor that has failed.
pub fn explain_missing_header(messages: &str) -> Result<()> {
    for line in messages.lines() {
        if let Some((place, rest)) = line.split_once(": fatal error: '")
            && let Some(header) = rest.strip_suffix("' file not found")
            && COPRTHR_HEADERS.iter().any(|start| header.starts_with(start))
        {
            bail!("{place}: {header} is missing, since {COPRTHR}");
        }
    }
    Ok(())
}

/// Any other program runs such a region where it is, as OpenMP allows.
pub fn check_offload(source: &Source, is_esdk: bool) -> Result<()> {
    let offloads = |pragma: &str| {
        let words: Vec<_> = pragma.split(|it: char| !it.is_alphanumeric()).collect();
        words.starts_with(&["omp", "target"]) || words.starts_with(&["omp", "declare", "target"])
    };
    if let Some((_, place)) = source.pragmas.iter().find(|(pragma, _)| offloads(pragma)) {
        let message = format!("{place}: OpenMP offload (`#pragma omp target`) is not supported");
        ensure!(!is_esdk, "{message}: make the region a kernel, and start it with e-hal");
        log::warn!("{message}, so each PE runs the region itself");
    }
    Ok(())
}
