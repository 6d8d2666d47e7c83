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
pub(crate) use script as script_text;

/// What lld made.
pub struct Linked {
    /// The RV32 ELF file.
    pub bytes: Vec<u8>,
    /// The alignment of each loaded input section, by its address.
    pub alignments: BTreeMap<u32, u32>,
    /// Where the caller wants the result.
    pub output: PathBuf,
    pub warnings: String,
    /// What it has printed: its map, and any unused sections.
    pub listing: String,
}

/// `shared` is what an [agreement](crate::together) adds to the linker script, and `moved` what
/// [`share`](crate::share) does.
pub fn run(
    arguments: &[OsString],
    options: &Options,
    shared: &str,
    moved: &str,
) -> Result<Linked, LinkError> {
    let directory =
        tempfile::tempdir().map_err(LinkError::io("make a directory in", std::env::temp_dir()))?;
    let (script_path, rv32_path) =
        (directory.path().join("link.ld"), directory.path().join("rv32"));
    let script = options.esdk.around(&script(options.layout));
    fs::write(
        &script_path,
        script.replace("INCLUDE shared.ld", shared).replace("INCLUDE moved.ld", moved),
    )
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
    if options.together.is_some() {
        command.arg("--print-gc-sections");
    }
    if options.together.is_some() || options.symmetric_dram.is_some() {
        command.args(["-mllvm", crate::KEEP_STATICS_APART]);
    }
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
    let listing = String::from_utf8_lossy(&result.stdout).into_owned();
    let alignments =
        input_sections(&listing).map(|input| (input.address, input.alignment)).collect();
    Ok(Linked { bytes, alignments, output, warnings: messages, listing })
}

/// A loaded input section that is not empty.
pub struct InputSection<'a> {
    pub name: &'a str,
    pub address: u32,
    pub size: u32,
    pub alignment: u32,
}

/// Reads lld's map. Each line has an address, a load address, a size, an alignment and a name,
/// which is indented once for an input section and twice for a symbol.
pub fn input_sections(listing: &str) -> impl Iterator<Item = InputSection<'_>> {
    const NAME_COLUMN: usize = 33;
    const INDENT: usize = 8;
    let mut is_loaded = false;
    listing.lines().filter_map(move |line| {
        let (numbers, name) = line.split_at_checked(NAME_COLUMN)?;
        let numbers: Vec<_> = numbers.split_whitespace().collect();
        let &[address, _, size, alignment] = &numbers[..] else { return None };
        let hex = |digits| u32::from_str_radix(digits, 16).ok();
        let (address, size, alignment) = (hex(address)?, hex(size)?, alignment.parse().ok()?);
        let indent = name.len() - name.trim_start().len();
        if indent == 0 {
            is_loaded = address != 0;
        }
        let name = section_name(name).unwrap_or_default();
        (indent == INDENT && is_loaded && size != 0).then_some(InputSection {
            name,
            address,
            size,
            alignment,
        })
    })
}

/// The names of the input sections that lld has left out.
pub fn unused_sections(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().filter_map(|line| section_name(line.strip_prefix("removing unused section ")?))
}

/// lld names a section as `file:(name)`.
fn section_name(text: &str) -> Option<&str> {
    text.rsplit_once(":(")?.1.strip_suffix(')')
}

/// The layout's script as one text, so that lld need not search for its parts.
fn script(layout: Layout) -> String {
    let top = match layout {
        Layout::Auto | Layout::Sram => script!("sram.ld"),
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
