//! Finds clang, and has it compile for the device.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::build::paths::{self, Names};
use crate::build::wrapper::CARGO_TARGET;
use crate::build::{cache, kit};

/// The oldest clang knows Zicond. The newest writes bitcode that rustc's linker still reads.
const VERSIONS: std::ops::RangeInclusive<u32> = 18..=22;

const REMEDY: &str =
    "install it (on Debian, `apt install clang-19`), or set ESHMEM_CLANG to its path";

/// The features are those of the Rust target, or nothing would be inlined across the two.
const TARGET: &str = "--target=riscv32 -march=rv32imf_zicond -mabi=ilp32f -mno-relax \
    -Xclang -target-feature -Xclang +forced-atomics -Xclang -mlong-double-64 -nostdlibinc \
    -mllvm -disable-constant-hoisting -flto=full -ffunction-sections -fdata-sections -D__ESHMEM__=1";

/// What suits a small core. The program's own flags come later, and so have the last word.
const DEFAULTS: &str = "-O2 -g -fno-math-errno -fno-exceptions -fno-rtti \
    -fno-threadsafe-statics -fno-unwind-tables -fno-asynchronous-unwind-tables \
    -fomit-frame-pointer";

/// Undefined behaviour that the compiler can see stops the core, and does not run on into other
/// code. The link asks the same of the code that it generates.
const TRAPS: &str = "-mllvm -trap-unreachable -fsanitize=return -fsanitize-trap=return";
/// Unoptimised, the compiler sees no null pointer, and a store through one would hit the vectors.
const UNOPTIMISED_TRAPS: [&str; 2] = ["-fsanitize=null", "-fsanitize-trap=null"];

/// The optimiser must not invent a call of `calloc` once it has dropped that function.
const BUILTINS: &str = "-fno-builtin-calloc -fno-builtin-strdup";

/// A PE has one thread, so its thread-local variables are plain ones.
const ONE_THREAD: &str = "-D_Thread_local= -D__thread= -D__STDC_NO_THREADS__=1";

/// What compilers allowed when most SHMEM programs were written.
const LENIENCE: &str = "-fcommon -Wno-error=implicit-function-declaration -Wno-error=implicit-int \
    -Wno-error=int-conversion -Wno-error=incompatible-function-pointer-types \
    -Wno-unknown-warning-option -Wno-ignored-optimization-argument -Qunused-arguments";

/// The folders of headers, in the device's source.
const HEADERS: [&str; 3] = ["c/include", "mpi/include", "libc/include"];
const CXX_HEADERS: &str = "libc/include/c++";

/// A clang of a version that serves.
#[derive(Hash)]
pub struct Clang {
    path: PathBuf,
    installed: SystemTime,
    source: PathBuf,
    /// The folder of libc++'s headers, if they are installed.
    libcxx: Option<PathBuf>,
}

impl Clang {
    pub fn find() -> Result<Self> {
        let names: Vec<PathBuf> = match env::var_os("ESHMEM_CLANG") {
            Some(name) => vec![name.into()],
            None => VERSIONS
                .rev()
                .map(|n| format!("clang-{n}").into())
                .chain(["clang".into()])
                .collect(),
        };
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let places = |name: &PathBuf| match name.components().count() {
            1 => folders.iter().map(|folder| folder.join(name)).collect(),
            _ => vec![name.clone()],
        };
        let Some(path) = names.iter().flat_map(places).find(|path| path.is_file()) else {
            bail!(
                "C programs need clang {} or later, and there is none: {REMEDY}",
                VERSIONS.start()
            )
        };
        let installed = fs::metadata(&path)?.modified()?;
        // Starting clang is a good part of a small build, so each is asked only once.
        cache::entry("clang", (&path, installed), |folder| check(&path, folder))?;
        Ok(Self { libcxx: find_libcxx(&path), path, installed, source: kit::source()? })
    }

    pub fn has_libcxx(&self) -> bool {
        self.libcxx.is_some()
    }

    /// After a C++ source has failed to compile: says what to install, if that may be the reason.
    pub fn advise_on_libcxx(&self) {
        if self.has_libcxx() {
            return;
        }
        let version = version(&self.path).unwrap_or_default();
        let major = version.split('.').next().unwrap_or_default();
        log::warn!(
            "C++'s standard headers are libc++'s, and {} has none: install them (on Debian, `apt \
             install libc++-{major}-dev`), or set ESHMEM_LIBCXX to their folder",
            self.path.display()
        );
    }

    /// Whether a header is eshmem's or libc++'s.
    pub fn is_own_header(&self, path: &Path) -> bool {
        [&self.source].into_iter().chain(&self.libcxx).any(|folder| path.starts_with(folder))
    }

    /// Runs the [`command`](Self::command), and returns whether it succeeded.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>], names: Names) -> Result<bool> {
        let status = self.command(arguments, names).status();
        Ok(status.with_context(|| format!("cannot start {}", self.path.display()))?.success())
    }

    /// It has these arguments after the device's own.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>], names: Names) -> Command {
        let mut clang = Command::new(&self.path);
        let flags = [TARGET, DEFAULTS, TRAPS, BUILTINS, ONE_THREAD, LENIENCE];
        clang.args(flags.iter().flat_map(|flags| flags.split(' ')));
        let mut words = arguments.iter().map(|argument| argument.as_ref().as_encoded_bytes());
        if words.rfind(|word| word.starts_with(b"-O")) == Some(b"-O0") {
            clang.args(UNOPTIMISED_TRAPS);
        }
        // Ours come first, since they replace some of libc++'s.
        for folder in [&self.source.join(CXX_HEADERS)].into_iter().chain(&self.libcxx) {
            clang.arg("-stdlib++-isystem").arg(folder);
        }
        for folder in HEADERS {
            clang.arg("-idirafter").arg(self.source.join(folder));
        }
        let names = names.with(&self.source, paths::RUNTIME);
        clang.args(names.with(self.libcxx.clone().unwrap_or_default(), "/libc++").for_clang());
        clang.args(arguments);
        clang
    }
}

/// Each clang has its own release of libc++, installed under the same prefix.
fn find_libcxx(clang: &Path) -> Option<PathBuf> {
    let folder = match env::var_os("ESHMEM_LIBCXX") {
        Some(folder) => folder.into(),
        None => clang.canonicalize().ok()?.parent()?.with_file_name("include/c++/v1"),
    };
    folder.canonicalize().ok().filter(|folder| folder.join("__config").is_file())
}

fn version(clang: &Path) -> Result<String> {
    let answer = Command::new(clang).arg("-dumpversion").output();
    let answer = answer.with_context(|| format!("cannot start {}", clang.display()))?;
    Ok(String::from_utf8_lossy(&answer.stdout).trim().into())
}

/// The `cc` crate only identifies the compiler. Its commands would add the environment's `CFLAGS`,
/// which make has passed already.
fn check(path: &Path, work: &Path) -> Result<()> {
    let mut build = cc::Build::new();
    build.compiler(path).target(CARGO_TARGET).host(CARGO_TARGET).opt_level(2).out_dir(work);
    build.no_default_flags(true).cargo_metadata(false).cargo_warnings(false);
    let is_clang = build.try_get_compiler()?.is_like_clang();
    ensure!(
        is_clang,
        "C programs need clang, and {} is another compiler: {REMEDY}",
        path.display()
    );

    let version = version(path)?;
    let major = version.split('.').next().and_then(|major| major.parse().ok());
    ensure!(
        major.is_some_and(|major| VERSIONS.contains(&major)),
        "C programs need clang {} to {}, and {} is version {version}: {REMEDY}",
        VERSIONS.start(),
        VERSIONS.end(),
        path.display()
    );
    Ok(())
}
