//! Runs lld, which links the RV32 program and keeps its relocations.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Layout, LinkError, Options};

macro_rules! script {
    ($name:literal) => {
        include_str!(concat!("../../../linker-scripts/", $name))
    };
}

/// What lld made.
pub struct Linked {
    /// The RV32 ELF file.
    pub bytes: Vec<u8>,
    /// The alignment of each loaded input section, by its address.
    pub alignments: BTreeMap<u32, u32>,
    /// Where the caller wants the result.
    pub output: PathBuf,
    pub warnings: String,
}

pub fn run(arguments: &[OsString], options: &Options) -> Result<Linked, LinkError> {
    let directory =
        tempfile::tempdir().map_err(LinkError::io("make a directory in", std::env::temp_dir()))?;
    let (script_path, rv32_path) =
        (directory.path().join("link.ld"), directory.path().join("rv32"));
    fs::write(&script_path, script(options.layout))
        .map_err(LinkError::io("write", &script_path))?;

    let mut output = PathBuf::from("a.out");
    let mut command = Command::new(&options.lld);
    command.args(["-flavor", "gnu"]);
    let mut arguments = expand_files(arguments)?.into_iter();
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("-o") => output = arguments.next().unwrap_or_default().into(),
            Some("-flavor") => drop(arguments.next()),
            // Translation needs the symbols and their relocations.
            Some("-s" | "--strip-all" | "-x" | "--discard-all" | "-X" | "--discard-locals") => {}
            _ => drop(command.arg(argument)),
        }
    }
    command.args(["--emit-relocs", "--no-relax", "--gc-sections", "--discard-none", "--nmagic"]);
    command.args(["-mllvm", "-enable-machine-outliner=never"]);
    // LLVM 22 can lose the high word of a hoisted 64-bit factor. Our own pass shares constants.
    command.args(["-mllvm", "-disable-constant-hoisting"]);
    // Lifting adds the trap after a call, and only where it cannot prove that none is needed.
    command.args(["-mllvm", "-trap-unreachable", "-mllvm", "-no-trap-after-noreturn"]);
    // A map file among the arguments takes the place of this.
    command.arg("--print-map");
    // By default the debug data of discarded code lies at 0, on top of the code that stays.
    command.args(["-z", "dead-reloc-in-nonalloc=.debug_*=0xfffffffe"]);
    // DWARF 5 lists hold lengths of a single byte.
    command.args(["-z", "dead-reloc-in-nonalloc=.debug_*lists=0"]);
    command.arg("-T").arg(&script_path).arg("-o").arg(&rv32_path);

    let result = command.output().map_err(LinkError::io("run", &options.lld))?;
    let messages = String::from_utf8_lossy(&result.stderr).trim_end().to_owned();
    if !result.status.success() {
        let silent = || format!("lld failed with {}", result.status);
        return Err(LinkError::Lld(if messages.is_empty() { silent() } else { messages }));
    }
    let bytes = fs::read(&rv32_path).map_err(LinkError::io("read", &rv32_path))?;
    let alignments = alignments(&String::from_utf8_lossy(&result.stdout));
    Ok(Linked { bytes, alignments, output, warnings: messages })
}

/// Reads lld's map. Each line has an address, a load address, a size, an alignment and a name,
/// which is indented once for an input section and twice for a symbol.
fn alignments(map: &str) -> BTreeMap<u32, u32> {
    const NAME_COLUMN: usize = 33;
    const INDENT: usize = 8;
    let (mut alignments, mut is_loaded) = (BTreeMap::new(), false);
    for (numbers, name) in map.lines().filter_map(|line| line.split_at_checked(NAME_COLUMN)) {
        let numbers: Vec<_> = numbers.split_whitespace().collect();
        let &[address, _, size, alignment] = &numbers[..] else { continue };
        match name.len() - name.trim_start().len() {
            0 => is_loaded = address != "0",
            INDENT if is_loaded && size != "0" => {
                let address = u32::from_str_radix(address, 16).ok();
                alignments.extend(address.zip(alignment.parse().ok()));
            }
            _ => {}
        }
    }
    alignments
}

/// The layout's script as one text, so that lld need not search for its parts.
fn script(layout: Layout) -> String {
    let top = match layout {
        Layout::Sram => script!("sram.ld"),
        Layout::ColdInDram => script!("cold-in-dram.ld"),
        Layout::AllInDram => script!("all-in-dram.ld"),
    };
    top.replace("INCLUDE memory.ld", script!("memory.ld"))
        .replace("INCLUDE common.ld", script!("common.ld"))
}

/// Replaces each `@file` by the arguments in it.
fn expand_files(arguments: &[OsString]) -> Result<Vec<OsString>, LinkError> {
    let mut expanded = Vec::new();
    for argument in arguments {
        let Some(path) = argument.to_str().and_then(|text| text.strip_prefix('@')) else {
            expanded.push(argument.clone());
            continue;
        };
        let text = fs::read_to_string(path).map_err(LinkError::io("read", Path::new(path)))?;
        let words = shlex::split(&text.replace("\r\n", "\n"))
            .ok_or_else(|| LinkError::Input(format!("{path} has an unclosed quotation")))?;
        expanded.extend(words.into_iter().map(OsString::from));
    }
    Ok(expanded)
}
