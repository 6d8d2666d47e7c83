//! Compiles what was written for Epiphany GCC and the eSDK.
//!
//! clang compiles for RV32, and knows nothing of that GCC's dialect. So each source is
//! preprocessed first. Where it uses the dialect, the text is rewritten and clang compiles that.
//! Any other source goes to clang as it is.

pub mod addresses;
mod assembly;
pub mod flags;
mod interrupts;
mod layout;
pub mod notes;
pub mod script;
mod sections;
mod tokens;
pub mod unsupported;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::Path;
use std::process::{Output, Stdio};
use std::{fs, io};

use anyhow::{Context, Result};

use super::arguments::{file, values};
use super::clang::Clang;
use crate::build::paths::Names;
use notes::Notes;
use sections::Namer;
use tokens::Source;

/// A file that includes one of these is part of a program for the eSDK.
const E_LIB_HEADERS: [&str; 2] = ["e_lib.h", "e-lib.h"];

/// Flags that preprocessing goes without.
const NOT_FOR_PREPROCESSING: [&str; 8] =
    ["-c", "-S", "-fsyntax-only", "-v", "-P", "-C", "-dD", "-H"];

/// One source to compile.
pub struct Unit<'a> {
    pub clang: &'a Clang,
    pub names: &'a Names,
    /// Whether the command stands in for `e-gcc`.
    pub is_esdk: bool,
    pub path: &'a Path,
    pub language: Option<&'a OsStr>,
    /// All of clang's, but for the input and the output.
    pub flags: Vec<OsString>,
    /// Without it, clang names the output.
    pub object: Option<&'a Path>,
}

impl Unit<'_> {
    /// Returns whether it succeeded. If not, clang has said why.
    pub fn compile(mut self) -> Result<bool> {
        let language = match self.language() {
            "c" | "cpp-output" => "cpp-output",
            "c++" | "c++-cpp-output" => "c++-cpp-output",
            "assembler" | "assembler-with-cpp" => return self.assemble(),
            _ => return self.compile_file(self.path, self.language),
        };
        let mut notes = Notes { is_esdk: self.is_esdk, ..Notes::default() };
        let Some((mut source, mut warnings)) = self.preprocess()? else { return Ok(false) };
        if !notes.is_esdk && includes(&source, &E_LIB_HEADERS) {
            notes.is_esdk = true;
            self.flags.splice(0..0, flags::FOR_THE_ESDK.split(' ').map(OsString::from));
            if self.path.is_file() {
                let Some(again) = self.preprocess()? else { return Ok(false) };
                (source, warnings) = again;
            }
        }
        notes.communicates = notes.is_esdk && includes(&source, &["eshmem/routines.h", "mpi.h"]);
        rewrite(&mut source, &mut notes)?;
        // All files of a program must agree, so it is not enough that this one includes e-lib.
        if self.is_esdk {
            layout::rewrite(&mut source, |text| self.probe_layouts(text, language))?;
        }
        // A pipe cannot be read twice.
        if !source.is_changed() && self.path.is_file() {
            return self.compile_file(self.path, self.language);
        }
        io::stderr().write_all(&warnings)?;
        // One declaration's section now has another name than the next one's. And with macros
        // gone, clang cannot tell whose parentheses and values it sees.
        let quiet = "-Wno-section -Wno-parentheses-equality -Wno-unused-value -Wno-gnu-line-marker";
        self.flags.extend(quiet.split(' ').map(OsString::from));
        // A variable that the program never names still keeps the next in its place.
        let keeps = (!notes.tags.is_empty()).then_some("-fkeep-persistent-storage-variables");
        self.flags.extend(keeps.map(OsString::from));
        self.compile_text(&source.to_bytes(), language)
    }

    fn assemble(mut self) -> Result<bool> {
        let bytes = match self.language() {
            "assembler" if self.path == "-" => io::read_to_string(io::stdin())?.into_bytes(),
            "assembler" => self.read()?,
            _ => {
                let Some((source, _)) = self.preprocess()? else { return Ok(false) };
                source.to_bytes()
            }
        };
        let text = String::from_utf8_lossy(&bytes);
        if !assembly::is_epiphany(&text, self.is_esdk, self.is_esdk) {
            return match self.path.is_file() {
                true => self.compile_file(self.path, self.language),
                false => self.compile_text(&bytes, "assembler"),
            };
        }
        let beside = self.path.parent().into_iter();
        let folders =
            Vec::from_iter(beside.chain(values(self.flags.iter(), "-I")).map(Path::to_owned));
        let (file, mut notes) =
            (self.path.to_string_lossy(), Notes { is_esdk: self.is_esdk, ..Notes::default() });
        let mut rv32 =
            assembly::file::translate(&text, &file, &folders, &mut notes, &mut Namer::new(&bytes))?;
        rv32.extend(notes.symbol().map(|symbol| format!(".weak {symbol}\n.set {symbol}, 0\n")));
        // Debug data would describe the temporary file.
        self.flags.push("-g0".into());
        self.compile_text(rv32.as_bytes(), "assembler")
    }

    fn read(&self) -> Result<Vec<u8>> {
        fs::read(self.path).with_context(|| format!("cannot read {}", self.path.display()))
    }

    /// As `-x` names it.
    fn language(&self) -> &str {
        let extension = self.path.extension().and_then(OsStr::to_str);
        self.language.and_then(OsStr::to_str).unwrap_or(match extension {
            Some("c") | None => "c",
            Some("i") => "cpp-output",
            Some("ii") => "c++-cpp-output",
            Some("s") => "assembler",
            Some("S" | "sx") => "assembler-with-cpp",
            _ => "c++",
        })
    }

    /// The text and the preprocessor's warnings, unless it fails.
    fn preprocess(&self) -> Result<Option<(Source, Vec<u8>)>> {
        let source = |bytes| Source::new(bytes, |header| self.clang.is_own_header(header.as_ref()));
        if self.language().ends_with("cpp-output") && self.path != "-" {
            let marker = assembly::line_marker(&self.path.to_string_lossy(), 1);
            return Ok(Some((source([marker.into_bytes(), self.read()?].concat()), Vec::new())));
        }
        let mut flags = self.flags.clone();
        flags.retain(|flag| !NOT_FOR_PREPROCESSING.iter().any(|dropped| flag == dropped));
        flags.push("-E".into());
        flags.extend(file(self.path, Some(self.language().as_ref())));
        let mut clang = self.clang.command(&flags, self.names.clone());
        let Output { status, stdout, stderr } = clang.stdin(Stdio::inherit()).output()?;
        if !status.success() {
            unsupported::explain_missing_header(&String::from_utf8_lossy(&stderr))?;
            io::stderr().write_all(&stderr)?;
        }
        Ok(status.success().then(|| (source(stdout), stderr)))
    }

    /// The layouts of the structs in `text`. Its errors are left for the real compilation to report.
    fn probe_layouts(&self, text: &[u8], language: &str) -> Result<String> {
        let probe = tempfile::NamedTempFile::new()?;
        fs::write(&probe, text)?;
        let mut flags = self.flags.clone();
        // Only the language and its dialect count, and nothing is to be written.
        flags
            .retain(|flag| ["-std=", "-f"].iter().any(|it| flag.to_string_lossy().starts_with(it)));
        flags.extend(layout::PROBE_FLAGS.map(OsString::from));
        flags.extend(file(probe.path(), Some(language.as_ref())));
        let output = self.clang.command(&flags, self.names.clone()).output()?;
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    fn compile_file(&self, path: &Path, language: Option<&OsStr>) -> Result<bool> {
        let mut flags = self.flags.clone();
        flags.extend(self.object.iter().flat_map(|object| ["-o".into(), object.into()]));
        flags.extend(file(path, language));
        self.clang.run(&flags, self.names.clone())
    }

    /// Compiles `text` in the source's place, and under its name.
    fn compile_text(&self, text: &[u8], language: &str) -> Result<bool> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(self.path.file_name().unwrap_or_default());
        fs::write(&path, text)?;
        self.compile_file(&path, Some(language.as_ref()))
    }
}

fn includes(source: &Source, headers: &[&str]) -> bool {
    source.files.iter().any(|file| headers.iter().any(|header| Path::new(file).ends_with(header)))
}

fn rewrite(source: &mut Source, notes: &mut Notes) -> Result<()> {
    unsupported::check_offload(source, notes.is_esdk)?;
    notes.fixed_addresses = addresses::find(source);
    let namer = &mut Namer::new(&source.to_bytes());
    assembly::statements::rewrite(source, notes, namer)?;
    sections::rewrite(source, notes, namer);
    interrupts::rewrite(source)?;
    if let Some(symbol) = notes.symbol() {
        source.append(&format!("__attribute__((__weak__)) void {symbol}(void) {{}}"));
    }
    Ok(())
}
