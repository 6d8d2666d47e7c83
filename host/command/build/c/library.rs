//! What every C program is linked with, built once for each release, rustc and clang.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::clang::Clang;
use crate::build::link_options::SYMMETRIC_DRAM_CFG;
use crate::build::paths::{self, Names};
use crate::build::sysroot::{self, Sysroot};
use crate::build::toolchain::Toolchain;
use crate::build::{cache, diagnostics, kit};

/// The device's crates that C programs call, in the order in which they depend on one another.
pub const CRATES: [(&str, &str); 2] =
    [("eshmem_c", "c/src/lib.rs"), ("eshmem_mpi", "mpi/src/lib.rs")];

/// The objects that clang makes, each with its source and flag. The linker takes those it needs.
const OBJECTS: [(&str, &str, &str); 3] = [
    ("names.o", "c/names.c", "-UESHMEM_RARE_NAMES"),
    ("rare-names.o", "c/names.c", "-DESHMEM_RARE_NAMES"),
    ("mpi-constant.o", "mpi/constant.c", "-w"),
];

const CONSTANTS_IN_DRAM: &str = "_Bool __eshmem_constants_are_in_dram(void) { return 1; }";

const MALLOC_AVOIDS_SRAM: &str = "_Bool __eshmem_malloc_avoids_sram(void) { return 1; }";

pub struct Library {
    pub toolchain: Toolchain,
    /// Whether it has the runtime of `--symmetric-dram`.
    pub has_symmetric_dram: bool,
    sysroot: Sysroot,
    rust_libraries: PathBuf,
    folder: PathBuf,
}

impl Library {
    pub fn ensure(clang: &Clang, has_symmetric_dram: bool) -> Result<Self> {
        let toolchain = Toolchain::find()?;
        let sysroot = Sysroot::ensure(&toolchain)?;
        let rust_libraries = kit::libraries(&toolchain, &sysroot, has_symmetric_dram)?;
        let key = ("c-library", (&rust_libraries, clang, include_str!("library.rs")));
        let (kind, folder) = (key.0, cache::folder(key.0, key.1)?);
        let library = Self {
            toolchain,
            has_symmetric_dram,
            sysroot,
            rust_libraries: rust_libraries.clone(),
            folder,
        };
        cache::entry(kind, key.1, |_| library.fill(clang))?;
        Ok(library)
    }

    /// The runtime with its entries for C, as one module of bitcode.
    pub fn runtime(&self) -> PathBuf {
        self.folder.join("runtime.bc")
    }

    /// The linker's arguments for the rest.
    pub fn archives(&self) -> Vec<OsString> {
        let mut arguments = vec!["--start-lib".into()];
        arguments.extend(OBJECTS.map(|(name, ..)| self.folder.join(name).into()));
        arguments.extend(["--end-lib".into(), self.libc().into()]);
        arguments
    }

    /// The part of the C library that needs no runtime.
    pub fn libc(&self) -> PathBuf {
        self.folder.join("libc.a")
    }

    /// What tells the runtime that a layout has moved the constants.
    pub fn constants_in_dram(&self) -> PathBuf {
        self.folder.join("constants-in-dram.o")
    }

    /// What tells `malloc` that the program has its own uses for the free SRAM.
    pub fn malloc_in_dram(&self) -> PathBuf {
        self.folder.join("malloc-in-dram.o")
    }

    /// What lets `scanf` allocate.
    pub fn allocating_scanf(&self) -> PathBuf {
        self.folder.join("allocating-scanf.o")
    }

    /// rustc, for a device crate that may use `crates`, which are ours.
    pub fn rustc(&self, crates: &[&str]) -> Command {
        let mut rustc = self.toolchain.rustc();
        rustc.args(["--target", sysroot::TARGET, "--edition=2024", "-Ccodegen-units=1"]);
        rustc.args(self.sysroot.library_flags()).arg("-Cdebuginfo=line-tables-only");
        rustc.arg("-L").arg(&self.rust_libraries).arg("-L").arg(&self.folder);
        rustc.args(crates.iter().flat_map(|name| ["--extern", name]));
        rustc
    }

    /// Joins [`CRATES`], and `others` that lie in `folder`, into `runtime.bc` there.
    ///
    /// Unlike the crates' own bitcode, it takes part in the same whole-program optimisation as
    /// clang's, in which the state of whatever the program does not use folds away.
    pub fn join(&self, others: &[String], folder: &Path) -> Result<PathBuf> {
        let names = CRATES.iter().map(|(name, _)| *name).chain(others.iter().map(String::as_str));
        let root: String = names.map(|name| format!("extern crate {name};\n")).collect();
        let (source, joined) = (folder.join("runtime.rs"), folder.join("runtime.bc"));
        fs::write(&source, format!("#![no_std]\n{root}"))?;
        let mut rustc = self.rustc(&[]);
        // rustc joins the crates only if it is also to link them.
        rustc.args(["--crate-type=staticlib", "--emit=llvm-bc,link", "-Clto=fat", "-Copt-level=s"]);
        rustc.args(Names::beside(&source)?.for_rustc());
        diagnostics::run_rustc(rustc.arg("-L").arg(folder).arg("--out-dir").arg(folder), &source)?;
        fs::remove_file(folder.join("libruntime.a"))?;
        Ok(joined)
    }

    fn fill(&self, clang: &Clang) -> Result<()> {
        eprintln!("eshmem: building the C library, once");
        let source = kit::source()?;
        let build = |crates: &[&str], flags: &[&str], root: &str, output: &str| {
            let mut rustc = self.rustc(crates);
            // A place in this library would take up SRAM, and tell a C programmer nothing.
            rustc.args(["-Copt-level=s", "-Zlocation-detail=none"]).args(flags);
            rustc.args(self.has_symmetric_dram.then_some(SYMMETRIC_DRAM_CFG));
            rustc.args(Names::here()?.with(&source, paths::RUNTIME).for_rustc());
            diagnostics::run_rustc(
                rustc.arg("-o").arg(self.folder.join(output)),
                &source.join(root),
            )
            .context("cannot build the C library")
        };
        let whole = ["--crate-name=eshmem_libc", "--crate-type=staticlib", "-Clto=fat"];
        build(&["eshmem_contract"], &whole, "libc/src/lib.rs", "libc.a")?;
        let mut crates = vec!["eshmem", "eshmem_contract"];
        for (name, root) in CRATES {
            let mut flags = vec!["--crate-name", name, "--crate-type=rlib", "-Clinker-plugin-lto"];
            // Without it, `cold_path` has no effect in a build for size.
            flags.extend((name == "eshmem_mpi").then_some("-Zinline-mir=yes"));
            build(&crates, &flags, root, &format!("lib{name}.rlib"))?;
            crates.push(name);
        }
        self.join(&[], &self.folder)?;

        let compile = |source: &Path, flag: &str, object: &Path| {
            // Optimising thousands of names takes seconds. The link optimises those that are used.
            let flags =
                ["-c", "-Xclang", "-disable-llvm-passes", "-gline-tables-only", "-w", flag, "-o"];
            let flags = flags.map(OsString::from);
            let files = [object.into(), source.into()];
            let names = Names::default().with(&self.folder, paths::RUNTIME);
            ensure!(
                clang.run(&[&flags[..], &files].concat(), names)?,
                "cannot build the C library"
            );
            Ok(())
        };
        for (object, file, flag) in OBJECTS {
            compile(&source.join(file), flag, &self.folder.join(object))?;
        }
        compile(&source.join("c/allocating_scanf.c"), "-w", &self.allocating_scanf())?;
        for (text, object) in [
            (CONSTANTS_IN_DRAM, self.constants_in_dram()),
            (MALLOC_AVOIDS_SRAM, self.malloc_in_dram()),
        ] {
            fs::write(object.with_extension("c"), text)?;
            compile(&object.with_extension("c"), "-w", &object)?;
        }
        Ok(())
    }
}
