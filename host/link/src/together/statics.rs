//! The statics of one program that PEs of another may reach. Each has an input section of its own.

use eshmem_contract::role::CRATES;
use serde::{Deserialize, Serialize};

use crate::image::{Image, demangle};
use crate::lld;

/// The starts of the names of input sections, the longer first.
const PREFIXES: [(&str, Option<Kind>); 9] = [
    (".eshmem.dram.bss.", Some(Kind::Dram)),
    (".data.eshmem.symmetric.", Some(Kind::Symmetric)),
    (".bss.eshmem.symmetric.", Some(Kind::Symmetric)),
    (".data.rel.ro", None),
    (".sbss.eshmem.", None),
    (".data.", Some(Kind::C)),
    (".sdata.", Some(Kind::C)),
    (".bss.", Some(Kind::C)),
    (".sbss.", Some(Kind::C)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// From `symmetric!`.
    Symmetric,
    Runtime,
    /// A variable of C's. It is shared only if another program has that name too.
    C,
    /// From `dram!`.
    Dram,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Static {
    /// What it is called in every program.
    pub name: String,
    pub kind: Kind,
    pub section: String,
    /// 0 if the link has dropped it.
    pub size: u32,
    pub alignment: u32,
    /// Its first value, less the zeros at the end.
    pub bytes: Vec<u8>,
}

pub fn read(image: &Image, listing: &str) -> Vec<Static> {
    let placed = lld::input_sections(listing).filter_map(|input| {
        let bytes = image.bytes_at(input.address);
        let bytes = &bytes[..bytes.len().min(input.size as usize)];
        let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let (size, alignment, bytes) = (input.size, input.alignment, bytes[..used].to_vec());
        Some(Static { size, alignment, bytes, ..Static::named(input.name)? })
    });
    placed.chain(lld::unused_sections(listing).filter_map(Static::named)).collect()
}

/// What kind of static an input section holds, if any.
pub fn kind_of_section(section: &str) -> Option<Kind> {
    Static::named(section).map(|it| it.kind)
}

impl Static {
    fn named(section: &str) -> Option<Self> {
        let (name, kind) = PREFIXES
            .iter()
            .find_map(|&(prefix, kind)| Some((section.strip_prefix(prefix)?, kind)))?;
        let (name, kind) = match kind? {
            Kind::C if name.starts_with(".L") => return None,
            Kind::C if is_rust(name) => (runtime_path(name)?, Kind::Runtime),
            kind => (plain_name(name).to_owned(), kind),
        };
        Some(Self {
            name,
            kind,
            section: section.to_owned(),
            size: 0,
            alignment: 1,
            bytes: Vec::new(),
        })
    }
}

/// Rust's older mangling is that of C++, with a hash at the end.
fn is_rust(symbol: &str) -> bool {
    rustc_demangle::try_demangle(symbol)
        .is_ok_and(|path| symbol.starts_with("_R") || path.to_string() != format!("{path:#}"))
}

/// C++ puts `_ZL` and a length before the name of a `static` variable, and C does not.
fn plain_name(symbol: &str) -> &str {
    let rest = symbol.strip_prefix("_ZL");
    rest.map_or(symbol, |rest| rest.trim_start_matches(|letter: char| letter.is_ascii_digit()))
}

/// The path of a Rust static, if it is the runtime's. The optimiser takes apart, and so numbers, only
/// one whose address is never used.
fn runtime_path(symbol: &str) -> Option<String> {
    let path = demangle(symbol);
    let (krate, _) = path.trim_start_matches('<').split_once("::")?;
    (CRATES.iter().any(|&(name, _)| name == krate) && !path.contains('.')).then_some(path)
}
