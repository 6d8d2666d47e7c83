//! Sorts a C compiler's command line into what clang needs and what the linker needs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use eshmem_link::esdk::Script;

use super::gcc;
use crate::build::link_options::LinkOptions;
use crate::build::linker::Layout;
use crate::build::paths::Names;
use crate::overwrite;

/// What `--debug` stands for. Whole-program optimisation would drop and split variables.
const FOR_DEBUGGING: [&str; 3] = ["-O0", "-g", "-fno-lto"];

/// Flags of clang whose value is the next argument.
const WITH_VALUE: &str = "-I -D -U -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter \
    -Xclang -Xpreprocessor -mllvm --param";
/// Flags after which nothing is linked.
const WITHOUT_LINK: &str = "-c -S -E -M -MM -fsyntax-only";
/// The starts of flags that tune for a host, and mean nothing here.
const IGNORED: &str = "--target= -mcmodel= -march= -mtune= -mcpu= -mabi= -m32 -m64 -msse -mavx -mfma \
    -fhost -fpic -fPIC -fpie -fPIE -flto -fuse-ld= -fstack-protector -pthread -pie -no-pie \
    -static -rdynamic -Wl,-rpath -Wl,--enable-new-dtags";
/// Whole flags that mean nothing here: stripping, and gprof's.
const IGNORED_WORDS: &str = "-s -p -pg";
/// Libraries whose contents every program gets.
const BUILT_IN: &str = "c m rt dl gcc pthread gomp stdc++ c++ shmem sma oshmem openshmem rocshmem mpi \
    coprthr2_dev coprthr_hostcall esyscall e-lib epiphany g nosys";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// What goes into a link, in the order given.
pub enum Input {
    Source {
        path: PathBuf,
        language: Option<OsString>,
    },
    Rust(PathBuf),
    /// Or an archive.
    Object(PathBuf),
    LinkerFlag(OsString),
}

impl Input {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Source { path, .. } | Self::Rust(path) | Self::Object(path) => Some(path),
            Self::LinkerFlag(_) => None,
        }
    }

    fn linker_flag(&self) -> Option<&OsString> {
        if let Self::LinkerFlag(flag) = self { Some(flag) } else { None }
    }
}

#[derive(Default)]
pub struct Arguments {
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub layout: Option<Layout>,
    pub link: LinkOptions,
    /// Whether it stands in for the eSDK's `e-gcc`.
    pub is_esdk: bool,
    /// What `-T` names.
    pub script: Option<Script>,
    pub flags: Vec<OsString>,
    stops_before_link: bool,
}

impl Arguments {
    pub fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut parsed, mut language) = (Self::default(), None);
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let text = &*argument.to_string_lossy();
            // The value of a flag of `length` bytes, joined to it or in the next argument.
            let mut value = |length: usize| match &text[length..] {
                "" => arguments.next().cloned().with_context(|| format!("{text} needs a value")),
                joined => Ok(joined.into()),
            };
            match text {
                _ if text == "-" || !text.starts_with('-') => parsed.add_file(argument, &language),
                "-shared" => {
                    bail!("a core cannot load shared libraries: make an archive with `ar`")
                }
                "-r" => bail!("objects cannot be linked in part: make an archive with `ar`"),
                "--esdk" => parsed.is_esdk = true,
                _ if text.starts_with("-T") => {
                    gcc::script::refuse_placement(text)?;
                    parsed.script = Some(gcc::script::read(value(2)?.as_ref())?);
                }
                _ if text.starts_with("-fopenmp") || text == "-qopenmp" => {
                    eprintln!("eshmem: {text} is ignored: a PE has one thread");
                }
                _ if text.starts_with("-fsanitize") => {
                    eprintln!("eshmem: {text} is ignored: try `eshmem run --check`");
                }
                // Its folder may come in the next argument.
                "-Wl,-rpath" => drop(value(text.len())?),
                _ if IGNORED.split(' ').any(|start| text.starts_with(start)) => {}
                _ if is_among(IGNORED_WORDS, text) || gcc::flags::is_ignored(text) => {}
                _ if is_among(WITH_VALUE, text) => {
                    parsed.flags.extend([argument.clone(), value(text.len())?]);
                }
                // clang has its say too, as it would anywhere.
                "-v" | "--verbose" => {
                    crate::messages::set_verbose(true);
                    parsed.flags.push(argument.clone());
                }
                "-Xlinker" => parsed.inputs.push(Input::LinkerFlag(value(text.len())?)),
                "-u" => parsed.keep(&value(2)?.to_string_lossy()),
                "--layout" => parsed.layout = Some(layout(&value(text.len())?)?),
                _ if let Some(name) = text.strip_prefix("--layout=") => {
                    parsed.layout = Some(layout(name.as_ref())?);
                }
                "--debug" => {
                    parsed.link.debug = true;
                    parsed.flags.extend(FOR_DEBUGGING.map(OsString::from));
                }
                _ if parsed.link.take(text, || value(text.len()))? => {}
                _ if let Some(flags) = text.strip_prefix("-Wl,") => {
                    parsed
                        .inputs
                        .extend(flags.split(',').map(|flag| Input::LinkerFlag(flag.into())));
                }
                _ if text.starts_with("-o") => parsed.output = Some(value(2)?.into()),
                _ if text.starts_with("-x") => language = Some(value(2)?).filter(|x| x != "none"),
                _ if text.starts_with("-l") || text.starts_with("-L") => {
                    let (mut flag, value) = (OsString::from(&text[..2]), value(2)?);
                    parsed.is_esdk |= flag == "-l" && value == "e-lib";
                    if flag == "-L" || !is_among(BUILT_IN, &value.to_string_lossy()) {
                        flag.push(value);
                        parsed.inputs.push(Input::LinkerFlag(flag));
                    }
                }
                _ => {
                    parsed.stops_before_link |= is_among(WITHOUT_LINK, text);
                    parsed.flags.push(argument.clone());
                }
            }
        }
        parsed.take_script_from_linker_flags()?;
        parsed.is_esdk |= parsed.script.is_some();
        if parsed.is_esdk {
            // Programs that poll a variable which is not `volatile` rely on GCC's default level.
            let defaults = gcc::flags::FOR_THE_ESDK.split(' ').chain(["-O0"]);
            parsed.flags.splice(0..0, defaults.map(OsString::from));
        }
        let is_rust = |input: &Input| matches!(input, Input::Rust(_));
        if parsed.stops_before_link && parsed.inputs.iter().any(is_rust) {
            bail!("a Rust file has no object of its own: name it in the command that links");
        }
        Ok(parsed)
    }

    fn take_script_from_linker_flags(&mut self) -> Result<()> {
        let mut inputs = std::mem::take(&mut self.inputs).into_iter();
        while let Some(input) = inputs.next() {
            let flag = input.linker_flag().and_then(|flag| flag.to_str()).unwrap_or_default();
            gcc::script::refuse_placement(flag)?;
            let path = match flag.strip_prefix("-T").or(flag.strip_prefix("--script")) {
                Some("") => inputs.next().and_then(|next| next.linker_flag().cloned()),
                Some(joined) => Some(joined.trim_start_matches('=').into()),
                None => {
                    self.inputs.push(input);
                    continue;
                }
            };
            self.script = Some(gcc::script::read(path.context("-T needs a value")?.as_ref())?);
        }
        Ok(())
    }

    fn add_file(&mut self, name: &OsStr, language: &Option<OsString>) {
        let path = PathBuf::from(name);
        self.inputs.push(if language.is_some() || name == "-" || super::is_source(&path) {
            Input::Source { path, language: language.clone() }
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            Input::Rust(path)
        } else {
            Input::Object(path)
        });
    }

    /// Has the link keep a global, and assume nothing about its value.
    pub fn keep(&mut self, name: &str) {
        // Only the form with a pattern binds the optimiser, so the name must not read as one.
        if name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
            let flags = ["--undefined", "--undefined-glob"].map(|flag| format!("{flag}={name}"));
            self.inputs.extend(flags.map(|flag| Input::LinkerFlag(flag.into())));
        }
    }

    /// Whether the result is a program. With no file, clang answers `--version` and the like.
    pub fn links(&self) -> bool {
        !self.stops_before_link && self.inputs.iter().any(|input| input.path().is_some())
    }

    pub fn ensure_outputs_are_safe(&self) -> Result<()> {
        let program = self.output.as_deref().or(self.links().then_some(Path::new("a.out")));
        let mut outputs: Vec<_> = program.map(|path| ("-o", path)).into_iter().collect();
        for option in ["-MF", "-MJ"] {
            outputs.extend(values(self.flags.iter(), option).last().map(|path| (option, path)));
        }
        let for_linker = || self.inputs.iter().filter_map(Input::linker_flag);
        let maps = values(for_linker(), "-Map").chain(values(for_linker(), "--Map"));
        outputs.extend(maps.map(|path| ("-Map", path)));
        outputs.retain(|&(_, path)| path != "-");

        let archives = self.archives();
        let mut inputs: Vec<_> = self.inputs.iter().filter_map(Input::path).collect();
        inputs.extend(archives.iter().map(PathBuf::as_path));
        inputs.extend(["-include", "-imacros"].iter().flat_map(|it| values(self.flags.iter(), it)));
        match self.flags.iter().any(|flag| flag == "-E") {
            true => overwrite::ensure_apart(&outputs, &inputs),
            false => overwrite::ensure_safe(&outputs, &inputs),
        }
    }

    /// Where the archives that `-l` names may lie.
    pub fn archives(&self) -> Vec<PathBuf> {
        let option = |name| values(self.inputs.iter().filter_map(Input::linker_flag), name);
        let archives = option("-l").flat_map(|name| {
            option("-L").map(move |folder| folder.join(format!("lib{}.a", name.display())))
        });
        archives.collect()
    }

    /// Whether each source becomes an object, or is only checked, and nothing is linked.
    pub fn compiles_apart(&self) -> bool {
        let has = |list| self.flags.iter().any(|flag| is_among(list, &flag.to_string_lossy()));
        let are_sources =
            self.inputs.iter().all(|input| !matches!(input, Input::Object(_) | Input::Rust(_)));
        let count = self.inputs.iter().filter_map(Input::path).count();
        let can_name_outputs = count == 1 || (count > 1 && self.output.is_none());
        self.stops_before_link && !has("-E -M -MM") && are_sources && can_name_outputs
    }

    /// Names files from the current folder. One outside it that is spelled in full is named from
    /// its source's folder, or from the one that `-I` gives.
    pub fn names(&self) -> std::io::Result<Names> {
        let sources = self.inputs.iter().filter_map(Input::path).filter_map(Path::parent);
        let options = ["-I", "-isystem", "-iquote", "-idirafter"];
        let headers = options.iter().flat_map(|option| values(self.flags.iter(), option));
        let here = std::env::current_dir()?;
        let is_outside = |folder: &&Path| folder.is_absolute() && !folder.starts_with(&here);
        let outside = headers.chain(sources).filter(is_outside);
        Ok(outside.fold(Names::default(), |names, folder| names.with(folder, "")).with(here, ""))
    }

    pub fn has_cxx_source(&self) -> bool {
        self.inputs.iter().any(|input| match input {
            Input::Source { language: Some(name), .. } => name.to_string_lossy().contains("c++"),
            Input::Source { path, .. } => {
                path.extension().is_some_and(|it| !is_among("c i s S sx", &it.to_string_lossy()))
            }
            _ => false,
        })
    }

    /// Whether the last `-O` asks for small code.
    pub fn optimises_for_size(&self) -> bool {
        let last = self.flags.iter().rfind(|flag| flag.as_encoded_bytes().starts_with(b"-O"));
        last.is_some_and(|flag| flag == "-Os" || flag == "-Oz")
    }

    /// Whether to unroll loops. Objects do not say how they were compiled, so a link of objects
    /// alone does unless its own flags say otherwise. Code that must `stay_small` has to ask.
    pub fn unrolls(&self, stay_small: bool) -> bool {
        let last = |wanted: fn(&str) -> bool| {
            self.flags.iter().filter_map(|flag| flag.to_str()).rfind(|&flag| wanted(flag))
        };
        let asked = last(|flag| {
            matches!(flag, "-funroll-loops" | "-funroll-all-loops" | "-fno-unroll-loops")
        });
        match (asked, last(|flag| flag.starts_with("-O"))) {
            (Some(flag), _) => flag != "-fno-unroll-loops",
            (None, _) if stay_small => false,
            (None, Some(level)) => matches!(level, "-O3" | "-O4" | "-Ofast"),
            (None, None) => !self.inputs.iter().any(|input| matches!(input, Input::Source { .. })),
        }
    }

    /// clang's arguments, where nothing is linked.
    pub fn for_clang_alone(&self) -> Vec<OsString> {
        let mut all = self.flags.clone();
        for input in &self.inputs {
            let language = match input {
                Input::Source { language, .. } => language.as_deref(),
                _ => None,
            };
            all.extend(input.path().into_iter().flat_map(|path| file(path, language)));
        }
        all.extend(self.output.iter().flat_map(|output| ["-o".into(), output.into()]));
        all
    }

    /// clang's flags for a source that goes into `output`, which is a program or an object.
    pub fn to_compile(&self, output: &Path) -> Vec<OsString> {
        let has =
            |start: &str| self.flags.iter().any(|flag| flag.to_string_lossy().starts_with(start));
        let mut all = self.flags.clone();
        // Dependencies are named after the output, not after a temporary file.
        if has("-MD") || has("-MMD") {
            if !has("-MF") {
                all.extend(["-MF".into(), output.with_extension("d").into()]);
            }
            if !has("-MT") && !has("-MQ") {
                all.extend(["-MQ".into(), output.into()]);
            }
        }
        all.extend(self.links().then(|| "-c".into()));
        all
    }
}

/// The paths that `option` takes among `flags`: joined to it, after an `=`, or in the next flag.
pub fn values<'a>(
    mut flags: impl Iterator<Item = &'a OsString>,
    option: &str,
) -> impl Iterator<Item = &'a Path> {
    std::iter::from_fn(move || {
        match flags.find_map(|flag| flag.to_str()?.strip_prefix(option))? {
            "" => flags.next().map(Path::new),
            joined => Some(Path::new(joined.strip_prefix('=').unwrap_or(joined))),
        }
    })
}

pub fn file(path: &Path, language: Option<&OsStr>) -> [OsString; 3] {
    ["-x".into(), language.unwrap_or("none".as_ref()).into(), path.into()]
}

fn layout(name: &OsStr) -> Result<Layout> {
    Layout::from_str(&name.to_string_lossy(), false)
        .map_err(|_| anyhow!("--layout takes sram, cold-in-dram or all-in-dram"))
}
