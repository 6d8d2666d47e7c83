//! Keeps this machine's paths out of programs, so that a source gives the same bytes anywhere.
//!
//! Paths reach a program through its line tables, panic locations and `__FILE__`, and through the
//! hashes in Rust's symbols. The user's files are named from the source's folder, and a library's
//! from a made-up root such as `/eshmem`. The compilers' messages keep the real paths.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, io, path};

/// Part of the cache's keys. It goes up when the names here change.
pub const VERSION: u32 = 1;

/// Where the device's source seems to lie.
pub const RUNTIME: &str = "/eshmem";

/// The flag of the crates that make up Rust's core library.
pub const STANDARD_FLAG: &str = "-Zforce-unstable-if-unmarked";

/// Folders, each with what stands for it in a program. Of two that hold a file, the later counts.
#[derive(Clone, Default)]
pub struct Names(Vec<(PathBuf, String)>);

impl Names {
    /// For a compiler that runs in this process's folder, from which files are then named.
    pub fn here() -> io::Result<Self> {
        Ok(Self::default().with(env::current_dir()?, ""))
    }

    /// Names files from the folder of `source`, however that is spelled.
    pub fn beside(source: &Path) -> io::Result<Self> {
        let folder = source.parent().unwrap_or(source);
        let absolute = path::absolute(source)?.with_file_name("");
        let mut names = Self::here()?.with(absolute, "");
        // The current folder must come out empty too, even if it lies inside the other.
        names.0.sort_by_key(|(folder, _)| folder.components().count());
        Ok(if folder.is_absolute() { names } else { names.with(folder, "") })
    }

    pub fn with(mut self, folder: impl AsRef<Path>, name: &str) -> Self {
        let folder = folder.as_ref();
        if !folder.as_os_str().is_empty() {
            self.0.push((folder.into(), name.into()));
        }
        self
    }

    pub fn for_rustc(&self) -> Vec<OsString> {
        let flags = self.0.iter().map(|(folder, name)| flag("--remap-path-prefix", folder, name));
        flags.chain(["--remap-path-scope=object".into()]).collect()
    }

    pub fn for_clang(&self) -> Vec<OsString> {
        // clang replaces plain text, and splits its flag at the first `=`.
        let is_usable = |folder: &Path| {
            folder.parent().is_some() && !folder.as_os_str().as_encoded_bytes().contains(&b'=')
        };
        let flags = self.0.iter().filter(|(folder, _)| is_usable(folder)).map(|(folder, name)| {
            flag("-ffile-prefix-map", &folder.join(""), Path::new(name).join(""))
        });
        // An empty current folder would mean the real one, so a stand-in is replaced by nothing.
        let here = ["-ffile-compilation-dir=/<here>", "-fdebug-prefix-map=/<here>="];
        // A header beside `main.c` is found as `./part.h`.
        let others = here.into_iter().chain(["-ffile-prefix-map=./="]);
        others.map(OsString::from).chain(flags).collect()
    }
}

fn flag(option: &str, folder: &Path, name: impl AsRef<OsStr>) -> OsString {
    [option.as_ref(), folder.as_os_str(), name.as_ref()].join(OsStr::new("="))
}

/// The arguments that cargo has for rustc, with nothing left that depends on where a package lies.
pub fn in_package(arguments: Vec<OsString>) -> io::Result<Vec<OsString>> {
    let (Some(folder), Ok(package), Ok(version)) = (
        env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from),
        env::var("CARGO_PKG_NAME"),
        env::var("CARGO_PKG_VERSION"),
    ) else {
        return Ok(arguments);
    };
    let root = format!("/{package}-{version}");
    let mut names = Names::here()?;
    // cargo names the source from the workspace's folder if it lies inside, and otherwise in full.
    let is_outside = arguments.iter().any(|word| {
        Path::new(word).starts_with(&folder) && word.as_encoded_bytes().ends_with(b".rs")
    });
    match package.as_str() {
        "eshmem" => names = names.with(&folder, RUNTIME),
        "eshmem-contract" | "eshmem-c" | "eshmem-libc" | "eshmem-mpi" => {
            names = names.with(folder.with_file_name(""), RUNTIME);
        }
        _ if arguments.iter().any(|word| word == STANDARD_FLAG) => {
            let library = folder.ancestors().find(|above| above.join("alloc").is_dir());
            names = names.with(library.unwrap_or(&folder), "library");
        }
        _ if is_outside => names = names.with(&folder, &root),
        _ => {}
    }
    names = names.with(env::var_os("OUT_DIR").unwrap_or_default(), &format!("{root}/out"));

    let identity = identity(&root, &folder, &arguments);
    let is_hash = |word: &OsString| word.as_encoded_bytes().starts_with(b"metadata=");
    let arguments =
        arguments.into_iter().map(|word| if is_hash(&word) { identity.clone() } else { word });
    Ok(arguments.chain(names.for_rustc()).collect())
}

/// What tells a crate from others of its name. cargo's own hash for that takes in paths.
fn identity(root: &str, folder: &Path, arguments: &[OsString]) -> OsString {
    let mut identity = OsString::from(format!("metadata={root}"));
    // One version may come from a registry and from git, whose checkouts are named by revision.
    if let Some(checkouts) = folder.ancestors().find(|above| above.ends_with("git/checkouts")) {
        identity.push(folder.strip_prefix(checkouts).unwrap_or(folder));
    }
    // Rust's core library may use a crate that the program uses too.
    for flag in ["--test", STANDARD_FLAG] {
        identity.extend(arguments.iter().find(|word| *word == flag).map(OsString::as_os_str));
    }
    identity
}
