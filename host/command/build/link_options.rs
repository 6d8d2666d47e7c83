//! The options that go to the link stage, in the same way from Rust and from C.

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_link::{Dump, SymmetricDram};
use eshmem_source_map::heat::Record;
use serde::{Deserialize, Serialize};

#[derive(clap::Args, Clone, Debug, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkOptions {
    /// SRAM to leave for the heaps. The build may spend the rest on unrolling loops [default: all of it, if the program has a heap]
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    pub heap: Option<u32>,
    /// Keep in SRAM what was hot in the run that --record-heat wrote here, if the program is too big [default: an estimate]
    #[arg(long, value_name = "FILE", value_parser = heat)]
    pub heat: Option<HeatFile>,
    /// Let symmetric statics and blocks that SRAM has no room for lie in DRAM, and with =BYTES all of at least that size
    #[arg(long, value_name = "BYTES", value_parser = in_dram)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = WHAT_DOES_NOT_FIT)]
    pub symmetric_dram: Option<InDram>,
    /// Build for `eshmem debug`: without optimising, and with what GDB needs
    #[arg(long)]
    pub debug: bool,
    /// Print the code after this pass of the link stage, or after `all`, in the functions with FUNCTION in their names
    #[arg(long, value_name = "PASS[:FUNCTION]", value_parser = dump)]
    dump_ir: Option<String>,
    /// Check the code after each pass of the link stage
    #[arg(long)]
    verify_ir: bool,
    #[arg(skip)]
    pub together: Option<Together>,
}

/// What rustc builds the runtime of `--symmetric-dram` with.
pub const SYMMETRIC_DRAM_CFG: &str = "--cfg=symmetric_dram";
const WHAT_DOES_NOT_FIT: &str = "auto";

/// Which symmetric data lies in DRAM.
#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct InDram {
    least_bytes: Option<u32>,
}

/// The record of a run.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct HeatFile {
    path: PathBuf,
    /// cargo links again only when a flag changes.
    hash: u64,
}

/// A program's place among several that are built together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Together {
    /// A hash of them all, and its index.
    pub member: (u64, usize),
    pub agreement: PathBuf,
}

impl Together {
    /// Where its build leaves what it has to [tell](LinkOptions::tell).
    pub fn note(&self) -> PathBuf {
        self.agreement.with_extension("note")
    }
}

/// The agreement's path is new each time, and the program's folder in the cache must not be.
impl Hash for Together {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.member.hash(hasher);
    }
}

fn bytes(text: &str) -> Result<u32> {
    let bytes = text.parse().ok().filter(|&bytes| bytes <= SRAM_SIZE);
    bytes.with_context(|| format!("--heap takes a number of bytes up to {SRAM_SIZE}, not `{text}`"))
}

fn heat(name: &str) -> Result<HeatFile> {
    let bytes = crate::run::read_input(name.as_ref()).map_err(|error| anyhow!("{error:#}"))?;
    let text = String::from_utf8_lossy(&bytes);
    text.parse::<Record>().map_err(|error| anyhow!("cannot use {name}: {error}"))?;
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
    Ok(HeatFile { path: std::path::absolute(name)?, hash })
}

fn in_dram(text: &str) -> Result<InDram> {
    let least_bytes = (text != WHAT_DOES_NOT_FIT).then(|| text.parse()).transpose().ok();
    let least_bytes = least_bytes.with_context(|| {
        format!("--symmetric-dram takes nothing, or `=` and a number of bytes, not `{text}`")
    })?;
    Ok(InDram { least_bytes })
}

fn dump(text: &str) -> Result<String> {
    text.parse::<Dump>().map(|_| text.into()).map_err(|reason| anyhow!(reason))
}

impl LinkOptions {
    /// Takes an argument of `eshmem cc` if it is one of these. `next` gives the one after it.
    pub fn take(&mut self, text: &str, next: impl FnOnce() -> Result<OsString>) -> Result<bool> {
        let (name, joined) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        let value = || match joined {
            Some(value) => Ok(value.to_owned()),
            None => next().map(|value| value.to_string_lossy().into_owned()),
        };
        match name {
            "--heap" => self.heap = Some(bytes(&value()?)?),
            "--heat" => self.heat = Some(heat(&value()?)?),
            "--symmetric-dram" => {
                self.symmetric_dram = Some(in_dram(joined.unwrap_or(WHAT_DOES_NOT_FIT))?);
            }
            "--dump-ir" => self.dump_ir = Some(dump(&value()?)?),
            "--verify-ir" => self.verify_ir = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Says how the program was made to fit. One of several is built many times, so its note waits.
    pub fn tell(&self, note: &str) -> Result<()> {
        match &self.together {
            Some(together) => std::fs::write(together.note(), note)?,
            None => eprintln!("eshmem: {note}"),
        }
        Ok(())
    }

    pub fn apply(&self, options: &mut eshmem_link::Options) {
        options.dump = self.dump_ir.as_ref().and_then(|text| text.parse().ok());
        options.together = self.together.as_ref().map(|it| it.agreement.clone());
        options.heap = self.heap;
        options.heat = self.heat.as_ref().map(|file| file.path.clone());
        options.symmetric_dram = (self.symmetric_dram)
            .map(|InDram { least_bytes }| SymmetricDram { least_bytes, includes_c: false });
        options.for_debugging = self.debug;
        options.optimise_for_size |= self.debug;
        options.verifies |= self.verify_ir;
    }
}
