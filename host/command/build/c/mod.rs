//! Builds C and C++ programs: `eshmem cc`, and single files for the other subcommands.

mod arguments;
mod clang;
mod cxx;
mod gcc;
mod library;
mod link;
mod rust;
mod scanf;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::paths::Names;
use super::{BuildOptions, cache};
use arguments::{Arguments, Input};
use clang::Clang;
use gcc::notes::Notes;

/// Whether `path` names a source file in C, C++ or assembly.
pub fn is_source(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    matches!(
        extension,
        Some("c" | "cc" | "cpp" | "cxx" | "c++" | "C" | "i" | "ii" | "s" | "S" | "sx")
    )
}

/// `eshmem cc`.
pub fn cc(arguments: &[OsString]) -> Result<ExitCode> {
    let mut arguments = Arguments::parse(arguments)?;
    arguments.ensure_outputs_are_safe()?;
    let clang = Clang::find()?;
    if arguments.is_esdk {
        gcc::flags::adapt(&mut arguments.flags, &clang)?;
    }
    let names = arguments.names()?;
    if arguments.links() {
        build_program(&clang, &arguments, &names)?;
        return Ok(ExitCode::SUCCESS);
    }
    let succeeded = match arguments.compiles_apart() {
        true => compile_apart(&clang, &arguments, &names)?,
        false => clang.run(&arguments.for_clang_alone(), names)?,
    };
    if !succeeded && arguments.has_cxx_source() {
        clang.advise_on_libcxx();
    }
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Makes an object of each source, and returns whether all succeeded.
fn compile_apart(clang: &Clang, arguments: &Arguments, names: &Names) -> Result<bool> {
    let mut succeeded = true;
    for input in &arguments.inputs {
        let Input::Source { path, language } = input else { continue };
        let (object, language) = (arguments.output.as_deref(), language.as_deref());
        let usual_object = Path::new(path.file_name().unwrap_or_default()).with_extension("o");
        let (flags, is_esdk) =
            (arguments.to_compile(object.unwrap_or(&usual_object)), arguments.is_esdk);
        succeeded &=
            gcc::Unit { clang, names, is_esdk, path, language, flags, object }.compile()?;
    }
    Ok(succeeded)
}

/// Builds one source file, and returns where the ELF file is.
pub fn build(source: &Path, options: &BuildOptions) -> Result<PathBuf> {
    let folder = cache::folder("programs", (fs::canonicalize(source)?, options))?;
    let elf = folder.join(source.file_stem().unwrap_or_default()).with_added_extension("elf");
    let mut flags = vec!["-MMD".into(), "-MF".into(), elf.with_extension("d").into()];
    flags.extend(options.link.debug.then(|| "--debug".into()));
    flags.extend(options.opt_level.iter().map(|level| format!("-O{level}").into()));
    if options.exchanges_all {
        // A common variable would have no section of its own, by which to place it.
        flags.extend(["-fkeep-persistent-storage-variables".into(), "-fno-common".into()]);
    }
    let mut arguments = Arguments::parse(&flags)?;
    // With its `./`, a name that starts with a dash is no flag.
    let starts_with_dash = source.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = if starts_with_dash { Path::new(".").join(source) } else { source.into() };
    arguments.inputs.push(Input::Source { path: path.clone(), language: None });
    options.exchanged.iter().for_each(|name| arguments.keep(name));
    (arguments.output, arguments.layout) = (Some(elf.clone()), options.layout);
    arguments.link = options.link.clone();
    build_program(&Clang::find()?, &arguments, &Names::beside(&path)?).map(|()| elf)
}

/// What a cargo project links for the C and C++ that its build script compiled, given the messages
/// of a link without it.
pub fn libraries(messages: &str) -> Result<Vec<OsString>> {
    let clang = Clang::find()?;
    let mut arguments = vec![library::Library::ensure(&clang, false)?.libc().into()];
    if cxx::is_missed_in(messages) && clang.has_libcxx() {
        arguments.extend(cxx::archive(&clang)?);
    }
    Ok(arguments)
}

fn build_program(clang: &Clang, arguments: &Arguments, names: &Names) -> Result<()> {
    let output = arguments.output.as_deref().unwrap_or(Path::new("a.out"));
    let (work, is_esdk) = (tempfile::tempdir()?, arguments.is_esdk);
    let (mut for_linker, mut rust_sources, mut has_failed) = (Vec::new(), Vec::new(), false);
    for (index, input) in arguments.inputs.iter().enumerate() {
        match input {
            Input::Source { path, language } => {
                // The linker's messages name the object.
                let folder = work.path().join(index.to_string());
                fs::create_dir(&folder)?;
                let object = folder.join(path.file_name().unwrap_or_default());
                let object = object.with_added_extension("o");
                for_linker.push(OsString::from(&object));
                let (flags, language) = (arguments.to_compile(output), language.as_deref());
                let object = Some(&*object);
                let unit = gcc::Unit { clang, names, is_esdk, path, language, flags, object };
                has_failed |= !unit.compile()?;
            }
            Input::Rust(path) => rust_sources.push(path.as_path()),
            Input::Object(path) => for_linker.push(path.into()),
            Input::LinkerFlag(flag) => for_linker.push(flag.clone()),
        }
    }
    if has_failed && arguments.has_cxx_source() {
        clang.advise_on_libcxx();
    }
    ensure!(!has_failed, "the build failed, for the reasons above");

    let files = for_linker.iter().map(PathBuf::from).filter(|path| path.is_file());
    let notes = Notes::of(files.chain(arguments.archives()))?;
    let link_with_runtime = |has_symmetric_dram| {
        let library = library::Library::ensure(clang, has_symmetric_dram)?;
        let runtime = match rust_sources[..] {
            [] => library.runtime(),
            _ => rust::with_runtime(&library, &rust_sources, work.path())?,
        };
        let link = |more: &[OsString]| {
            let inputs = [&for_linker[..], &[runtime.clone().into()], more].concat();
            link::link(&library, inputs, arguments, &notes, output)
        };
        // Only a link can tell whether objects and archives hold C++.
        if !(arguments.has_cxx_source() && clang.has_libcxx()) {
            match link(&[]) {
                Err(error) if cxx::is_missed_in(&error.to_string()) && clang.has_libcxx() => {}
                result => return result,
            }
        }
        link(&cxx::archive(clang)?)
    };
    match link_with_runtime(arguments.link.symmetric_dram.is_some()) {
        Err(error) if link::needs_symmetric_dram(&error, arguments, &notes) => {
            link_with_runtime(true)?;
            eprintln!(
                "eshmem: the global and static variables do not fit SRAM, so the biggest lie in \
                 DRAM, as with --symmetric-dram; a read there takes over 500 cycles"
            );
            Ok(())
        }
        result => result,
    }
}
