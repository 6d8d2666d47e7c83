//! The user's Rust toolchain.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use anyhow::{Context, Result, ensure};

use super::host_script;

/// The oldest rustc whose target files and library layout eshmem knows, and the newest that it has
/// been tested with, as minor versions.
const OLDEST: u32 = 95;
const NEWEST_TESTED: u32 = 96;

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
            let names = [format!("1.{OLDEST}.0"), format!("1.{OLDEST}")];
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
            minor_version(&release) >= Some(OLDEST),
            "eshmem builds with rustc 1.{OLDEST} or later, and this is {release}: run `rustup \
             toolchain install 1.{OLDEST}.0`, and choose no other with RUSTUP_TOOLCHAIN or RUSTC"
        );
        let root = ask_rustc("--print=sysroot")?.trim_end().into();
        let (host, commit) = (field("host: ").into(), field("commit-hash: ").into());
        Ok(Self { release, root, host, commit })
    }

    /// Says so, once for each build, if this rustc is newer than any that eshmem knows.
    pub fn warn_if_untested(&self) {
        static WARNING: Once = Once::new();
        // cargo starts this command again for each crate.
        let is_dependency = env::var_os("CARGO_CRATE_NAME").is_some()
            && env::var_os("CARGO_PRIMARY_PACKAGE").is_none();
        if minor_version(&self.release) > Some(NEWEST_TESTED) && !is_dependency {
            WARNING.call_once(|| {
                log::warn!(
                    "eshmem is tested with rustc 1.{OLDEST} to 1.{NEWEST_TESTED}, and this is {}: if \
                     a build fails, use one of those",
                    self.release
                );
            });
        }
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
        host_script::set_apart(&mut cargo);
        cargo
    }

    /// The linker that ships with rustc.
    pub fn lld(&self) -> PathBuf {
        self.root.join(Path::new("lib/rustlib").join(&self.host).join("bin/rust-lld"))
    }
}

fn minor_version(release: &str) -> Option<u32> {
    release.strip_prefix("1.")?.split('.').next()?.parse().ok()
}

fn ask(rustc: &mut Command) -> Result<String> {
    let answer = rustc.output().context("cannot start rustc: install Rust with rustup")?;
    ensure!(answer.status.success(), "rustc failed: {}", String::from_utf8_lossy(&answer.stderr));
    Ok(String::from_utf8(answer.stdout)?)
}
