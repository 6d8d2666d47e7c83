//! The options that go to the link stage, in the same way from Rust and from C.

use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_link::Dump;
use serde::{Deserialize, Serialize};

#[derive(clap::Args, Clone, Debug, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkOptions {
    /// SRAM to leave for the heaps. The build may spend the rest on unrolling loops [default: all of it, if the program has a heap]
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    pub heap: Option<u32>,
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

/// A program's place among several that are built together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Together {
    /// A hash of them all, and its index.
    pub member: (u64, usize),
    pub agreement: PathBuf,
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
            "--dump-ir" => self.dump_ir = Some(dump(&value()?)?),
            "--verify-ir" => self.verify_ir = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Whether the link stage may have something to say when it succeeds.
    pub fn prints(&self) -> bool {
        self.dump_ir.is_some() || log::log_enabled!(log::Level::Debug)
    }

    pub fn apply(&self, options: &mut eshmem_link::Options) {
        options.dump = self.dump_ir.as_ref().and_then(|text| text.parse().ok());
        options.together = self.together.as_ref().map(|it| it.agreement.clone());
        options.heap = self.heap;
        options.for_debugging = self.debug;
        options.optimise_for_size |= self.debug;
        options.verifies |= self.verify_ir;
    }
}
