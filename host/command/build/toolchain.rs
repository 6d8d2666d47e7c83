//! The user's Rust toolchain.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The releases of rustc whose target files and library layout eshmem knows.
const SUPPORTED: &str = "1.95";

/// One rustc with its cargo and linker, named by full paths so that a `rust-toolchain.toml`
/// in some folder cannot swap them in the middle of a build.
#[derive(Hash)]
pub struct Toolchain {
    /// Such as `1.95.0`.
    pub release: String,
    /// The toolchain's own sysroot.
    pub root: PathBuf,
    host: String,
    commit: String,
}

impl Toolchain {
    /// The toolchain that `rustc` names here.
    pub fn find() -> Result<Self> {
        let version = ask_rustc("-vV")?;
        let field = |name| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("");
        let release = field("release: ").to_owned();
        ensure!(
            release.starts_with(&format!("{SUPPORTED}.")),
            "eshmem builds with rustc {SUPPORTED}, and this is {release}: run `rustup toolchain \
             install {SUPPORTED}` and set RUSTUP_TOOLCHAIN={SUPPORTED}"
        );
        let root = ask_rustc("--print=sysroot")?.trim_end().into();
        let (host, commit) = (field("host: ").into(), field("commit-hash: ").into());
        Ok(Self { release, root, host, commit })
    }

    /// rustc, allowed to load the device's target file.
    pub fn rustc(&self) -> Command {
        let mut rustc = Command::new(self.root.join("bin/rustc"));
        rustc.env("RUSTC_BOOTSTRAP", "1");
        rustc
    }

    /// cargo, driving that rustc.
    pub fn cargo(&self) -> Command {
        let mut cargo = Command::new(self.root.join("bin/cargo"));
        cargo.env("RUSTC", self.root.join("bin/rustc")).env("RUSTC_BOOTSTRAP", "1");
        cargo
    }

    /// The linker that ships with rustc.
    pub fn lld(&self) -> PathBuf {
        self.root.join(Path::new("lib/rustlib").join(&self.host).join("bin/rust-lld"))
    }
}

fn ask_rustc(question: &str) -> Result<String> {
    let answer = Command::new("rustc").arg(question).output();
    let answer = answer.context("cannot start rustc: install Rust with rustup")?;
    ensure!(answer.status.success(), "rustc failed: {}", String::from_utf8_lossy(&answer.stderr));
    Ok(String::from_utf8(answer.stdout)?)
}
