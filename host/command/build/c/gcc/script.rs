//! `-T`, which may name one of the eSDK's three linker scripts, and no other.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use eshmem_link::esdk::Script;

use super::tokens::integer;

const REMEDY: &str = "give -T internal.ldf, fast.ldf or legacy.ldf, and place data with the \
    sections .data_bank1 to 3 and shared_dram, or by its address";

/// The eSDK's own scripts put no section at a number above this.
const HIGHEST_USUAL_ADDRESS: u32 = 0x58;

/// A script goes by its name, and the file need not exist. But one that has been changed to place
/// something is not what its name says.
pub fn read(path: &Path) -> Result<Script> {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let find = |is_it: fn(&str) -> bool| (1..).zip(text.lines()).find(|(_, line)| is_it(line));
    let file = path.display();
    if let Some((line, _)) = find(|line| line.trim_start().starts_with("OVERLAY")) {
        bail!(
            "{file}:{line}: overlays are not supported: fast.ldf and legacy.ldf run code in DRAM"
        );
    }
    if let Some((line, text)) = find(places_section) {
        let name = text.split_whitespace().next().unwrap_or_default();
        bail!(
            "{file}:{line}: a linker script of one's own is not supported, and this one places \
             `{name}`: {REMEDY}"
        );
    }
    match path.file_name().and_then(|name| name.to_str()) {
        Some("internal.ldf") => Ok(Script::Internal),
        Some("fast.ldf") => Ok(Script::Fast),
        Some("legacy.ldf") => Ok(Script::Legacy),
        _ => bail!("{file}:1: a linker script of one's own is not supported: {REMEDY}"),
    }
}

/// Whether it reads as `name 0x7000 : ...`.
fn places_section(line: &str) -> bool {
    let head = line.split_once(':').map_or("", |(head, _)| head);
    matches!(Vec::from_iter(head.split_whitespace())[..], [_, address]
        if integer(address).is_some_and(|address| address > HIGHEST_USUAL_ADDRESS))
}

/// Refuses a flag of the linker's that moves a section or the stack.
pub fn refuse_placement(flag: &str) -> Result<()> {
    let moves = ["-Ttext", "-Tdata", "-Tbss", "--section-start", "--defsym=__stack"];
    if moves.iter().any(|start| flag.starts_with(start)) {
        bail!("{flag} asks for a layout of one's own, which is not supported: {REMEDY}");
    }
    Ok(())
}
