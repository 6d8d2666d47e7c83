//! Finds clang, and has it compile for the device.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::build::wrapper::CARGO_TARGET;
use crate::build::{cache, kit};

/// The oldest clang knows Zicond. The newest writes bitcode that rustc's linker still reads.
const VERSIONS: std::ops::RangeInclusive<u32> = 18..=22;

const REMEDY: &str =
    "install it (on Debian, `apt install clang-19`), or set ESHMEM_CLANG to its path";

/// The features are those of the Rust target, or nothing would be inlined across the two.
const TARGET: &str = "--target=riscv32 -march=rv32imf_zicond -mabi=ilp32f -mno-relax \
    -Xclang -target-feature -Xclang +forced-atomics -Xclang -mlong-double-64 -nostdlibinc \
    -flto=full -ffunction-sections -fdata-sections -D__ESHMEM__=1";

/// What suits a small core. The program's own flags come later, and so have the last word.
const DEFAULTS: &str = "-O2 -gline-tables-only -fno-math-errno -fno-exceptions -fno-rtti \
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
        Ok(Self { path, installed, source: kit::source()? })
    }

    /// Runs it with these arguments after the device's own, and returns whether it succeeded.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<bool> {
        let mut clang = Command::new(&self.path);
        let flags = [TARGET, DEFAULTS, TRAPS, BUILTINS, ONE_THREAD, LENIENCE];
        clang.args(flags.iter().flat_map(|flags| flags.split(' ')));
        let mut words = arguments.iter().map(|argument| argument.as_ref().as_encoded_bytes());
        if words.rfind(|word| word.starts_with(b"-O")) == Some(b"-O0") {
            clang.args(UNOPTIMISED_TRAPS);
        }
        clang.arg("-stdlib++-isystem").arg(self.source.join(CXX_HEADERS));
        for folder in HEADERS {
            clang.arg("-idirafter").arg(self.source.join(folder));
        }
        let status = clang.args(arguments).status();
        Ok(status.with_context(|| format!("cannot start {}", self.path.display()))?.success())
    }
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

    let answer = Command::new(path).arg("-dumpversion").output();
    let answer = answer.with_context(|| format!("cannot start {}", path.display()))?;
    let version = String::from_utf8_lossy(&answer.stdout);
    let major = version.trim().split('.').next().and_then(|major| major.parse().ok());
    ensure!(
        major.is_some_and(|major| VERSIONS.contains(&major)),
        "C programs need clang {} to {}, and {} is version {}: {REMEDY}",
        VERSIONS.start(),
        VERSIONS.end(),
        path.display(),
        version.trim()
    );
    Ok(())
}
