//! The user's Rust toolchain.

use std::env;
use std::ffi::OsStr;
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
    /// The toolchain that `rustc` names here. If nobody has chosen that one and it will not do,
    /// a supported one that rustup has installed.
    pub fn find() -> Result<Self> {
        let is_chosen =
            ["RUSTC", "RUSTUP_TOOLCHAIN"].iter().any(|name| env::var_os(name).is_some());
        let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
        Self::of(&[rustc]).or_else(|error| {
            let names = [format!("{SUPPORTED}.0"), SUPPORTED.to_owned()];
            let installed = |name: &String| Self::of(&["rustup", "run", name, "rustc"]).ok();
            names.iter().filter(|_| !is_chosen).find_map(installed).ok_or(error)
        })
    }

    /// The toolchain of the compiler that this command line starts.
    fn of(rustc: &[impl AsRef<OsStr>]) -> Result<Self> {
        let ask_rustc = |question| ask(Command::new(&rustc[0]).args(&rustc[1..]).arg(question));
        let version = ask_rustc("-vV")?;
        let field = |name| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("");
        let release = field("release: ").to_owned();
        ensure!(
            release.starts_with(&format!("{SUPPORTED}.")),
            "eshmem builds with rustc {SUPPORTED}, and this is {release}: run `rustup toolchain \
             install {SUPPORTED}.0`, and choose no other with RUSTUP_TOOLCHAIN or RUSTC"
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

    /// cargo, driving that rustc with no wrapper.
    pub fn cargo(&self) -> Command {
        let mut cargo = Command::new(self.root.join("bin/cargo"));
        cargo.env("RUSTC", self.root.join("bin/rustc")).env("RUSTUP_TOOLCHAIN", &self.root);
        // These may be left over from a cargo that has started this process.
        cargo.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
        cargo
    }

    /// The linker that ships with rustc.
    pub fn lld(&self) -> PathBuf {
        self.root.join(Path::new("lib/rustlib").join(&self.host).join("bin/rust-lld"))
    }
}

fn ask(rustc: &mut Command) -> Result<String> {
    let answer = rustc.output().context("cannot start rustc: install Rust with rustup")?;
    ensure!(answer.status.success(), "rustc failed: {}", String::from_utf8_lossy(&answer.stderr));
    Ok(String::from_utf8(answer.stdout)?)
}
