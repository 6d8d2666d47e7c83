//! `cargo xtask test`, `lint` and `format`.

use std::process::Command;

use anyhow::Result;

use crate::process::{cargo, check, eshmem, root};

/// The workspaces whose code runs on the cores, and what to check in each beside the defaults.
const DEVICE_WORKSPACES: [(&str, &[&str]); 4] = [
    ("device/Cargo.toml", &["--workspace", "--exclude=eshmem-macros", "--lib", "--examples"]),
    ("tests/programs/Cargo.toml", &["--bins", "--examples", "--test=*"]),
    ("tests/corpus/Cargo.toml", &["--package=corpus-cases", "--package=corpus", "--lib", "--bins"]),
    ("benchmarks/rust/Cargo.toml", &[]),
];

pub fn test(full: bool) -> Result<()> {
    install_clang();
    let mut tests = cargo();
    tests.args(["test", "--workspace", "--no-fail-fast"]);
    check(if full { tests.args(["--", "--include-ignored"]) } else { &mut tests })
}

/// The C and C++ tests need clang and its libc++. If those cannot be installed here, the tests fail
/// and say what to install.
fn install_clang() {
    if std::env::var_os("ESHMEM_CLANG").is_some() {
        return;
    }
    // As in the command, the newest counts.
    let found = (18..=22).rev().find_map(|version| Some((version, has_libcxx(version)?)));
    let is_libcxx_chosen = std::env::var_os("ESHMEM_LIBCXX").is_some();
    let packages = match found {
        Some((_, has_libcxx)) if has_libcxx || is_libcxx_chosen => return,
        Some((version, _)) => format!("libc++-{version}-dev"),
        None => "clang-19 libc++-19-dev".into(),
    };
    let apt = |arguments: &str| check(Command::new("apt-get").args(arguments.split(' ')));
    let install = || apt(&format!("install --yes --quiet --no-install-recommends {packages}"));
    if let Err(error) = apt("update --quiet").and_then(|()| install()) {
        eprintln!("cannot install {packages}: {error:#}");
    }
}

/// Whether this version of clang finds libc++'s headers, if it is installed at all.
fn has_libcxx(version: u32) -> Option<bool> {
    let mut clang = Command::new(format!("clang-{version}"));
    clang.args("-stdlib=libc++ -include __config -fsyntax-only -xc++ -".split(' '));
    Some(clang.output().ok()?.status.success())
}

pub fn format(options: &[&str]) -> Result<()> {
    for manifest in ["Cargo.toml"].into_iter().chain(DEVICE_WORKSPACES.map(|(path, _)| path)) {
        check(cargo().args(["fmt", "--all", "--manifest-path", manifest]).args(options))?;
    }
    Ok(())
}

pub fn lint() -> Result<()> {
    const DENY: [&str; 2] = ["--", "-Dwarnings"];
    format(&["--check"])?;
    check(cargo().args(["clippy", "--workspace", "--all-targets"]).args(DENY))?;
    // The cluster back end is built for this machine. Checking it needs no MPI.
    let cluster =
        "clippy --manifest-path device/Cargo.toml --features cluster --target-dir target/cluster";
    check(cargo().args(cluster.split(' ')).args(DENY))?;

    // One folder for all device workspaces, so that they share their dependencies.
    let device_cargo = |chore: &str, manifest: &str| {
        let mut cargo = eshmem();
        cargo.current_dir(root()).args(["cargo", chore, "--manifest-path", manifest]);
        cargo.args(["--release", "--target-dir", "target/device"]);
        cargo
    };
    for (manifest, selection) in DEVICE_WORKSPACES {
        check(device_cargo("clippy", manifest).args(selection).args(DENY))?;
    }
    // The runtime of `--symmetric-dram`.
    let (manifest, selection) = DEVICE_WORKSPACES[0];
    let mut second_runtime = device_cargo("clippy", manifest);
    check(second_runtime.args(&selection[..3]).args(DENY).arg("--cfg=symmetric_dram"))?;
    check(
        device_cargo("doc", "device/Cargo.toml").arg("--no-deps").env("RUSTDOCFLAGS", "-Dwarnings"),
    )
}
