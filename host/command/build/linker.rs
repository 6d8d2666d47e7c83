//! The command in rustc's linker slot, where it runs the link stage.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::Result;
use clap::ValueEnum;
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_link::{KEEP_STATICS_APART, LinkError, Report};

use super::BuildOptions;
use super::link_options::LinkOptions;
use super::toolchain::Toolchain;

/// What the text of a link error starts with.
pub const ERROR_MARK: &str = "eshmem cannot link: ";
/// The lint under which rustc repeats what the linker prints.
pub const LINKER_LINT: &str = "linker_messages";
const OPTION_PREFIX: &str = "--eshmem-";
const UNROLL: &str = "unroll";
const VERBOSE: &str = "verbose";

/// Where code and constants go.
#[derive(ValueEnum, Clone, Copy, Debug, Hash)]
pub enum Layout {
    /// Everything in each core's SRAM
    Sram,
    /// Rarely run code and its constants in shared DRAM
    ColdInDram,
    /// All code and constants in shared DRAM
    AllInDram,
}

impl From<Layout> for eshmem_link::Layout {
    fn from(layout: Layout) -> Self {
        match layout {
            Layout::Sram => Self::Sram,
            Layout::ColdInDram => Self::ColdInDram,
            Layout::AllInDram => Self::AllInDram,
        }
    }
}

/// The rustc flags that carry `options` to [`as_linker`].
pub fn flags(toolchain: &Toolchain, options: &BuildOptions) -> Result<Vec<OsString>> {
    let mut settings = vec![format!("lld={}", toolchain.lld().display())];
    let layout = options.layout.and_then(|layout| layout.to_possible_value());
    settings.extend(layout.map(|layout| format!("layout={}", layout.get_name())));
    settings.push(format!("opt-level={}", options.opt_level()));
    settings.push(format!("options={}", serde_json::to_string(&options.link)?));
    settings.extend(log::log_enabled!(log::Level::Debug).then(|| VERBOSE.to_owned()));
    // cargo links again when a flag changes, but not when the linker does.
    settings.push(format!("built={:?}", fs::metadata(env::current_exe()?)?.modified()?));
    let flags = settings.iter().map(|text| format!("-Clink-arg={OPTION_PREFIX}{text}").into());
    // Otherwise rustc hides what a linker says when it succeeds.
    let relay = [format!("--force-warn={LINKER_LINT}").into()];
    let apart =
        options.link.together.iter().map(|_| format!("-Cllvm-args={KEEP_STATICS_APART}").into());
    Ok(flags.chain(relay).chain(apart).collect())
}

/// The rustc flags with which the link stage can unroll a program's loops, if its level asks for that.
/// `output` is where the program goes, if cargo does not choose that.
pub fn flags_to_unroll(options: &BuildOptions, output: Option<&Path>) -> Vec<OsString> {
    if options.opt_level() != "3" {
        return Vec::new();
    }
    let mut emit = OsString::from("--emit=link,llvm-ir");
    if let Some(output) = output {
        emit.extend(["=".as_ref(), output.with_extension("ll").as_os_str()]);
    }
    vec![emit, format!("-Clink-arg={OPTION_PREFIX}{UNROLL}").into()]
}

/// Links and returns the exit status, if rustc started this process as its linker.
pub fn as_linker() -> Option<ExitCode> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    (arguments.first()? == "-flavor").then(|| match link(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{ERROR_MARK}{error:#}");
            ExitCode::FAILURE
        }
    })
}

fn link(arguments: &[OsString]) -> Result<()> {
    let own =
        |argument: &OsString| Some(argument.to_str()?.strip_prefix(OPTION_PREFIX)?.to_owned());
    let settings: Vec<String> = arguments.iter().filter_map(own).collect();
    let setting = |name| settings.iter().find_map(|text| text.strip_prefix(name));

    let mut options = eshmem_link::Options::new(match setting("lld=") {
        Some(lld) => lld.into(),
        None => Toolchain::find()?.lld(),
    });
    options.optimise_for_size = matches!(setting("opt-level="), Some("s" | "z"));
    let layout = setting("layout=").and_then(|name| Layout::from_str(name, false).ok());
    options.layout = layout.map(Into::into).unwrap_or_default();
    let asked: LinkOptions = serde_json::from_str(setting("options=").unwrap_or("{}"))?;
    asked.apply(&mut options);
    let mut for_lld: Vec<_> =
        arguments.iter().filter(|text| own(text).is_none()).cloned().collect();
    // rustc puts the IR beside the program.
    let output = for_lld.iter().skip_while(|&argument| argument != "-o").nth(1);
    let output = output.filter(|_| setting(UNROLL).is_some());
    options.llvm_ir = output.map(|output| Path::new(output).with_extension("ll"));
    let mut report = link_with_c_library(&mut for_lld, &options);
    // Unoptimised code is several times as big, and must still leave the program its heap.
    let is_crowded = match &report {
        Ok(report) => report.sram_bytes + report.stack_bytes > SRAM_SIZE / 2,
        Err(error) => matches!(error, LinkError::SramOverflow(_)),
    };
    if options.for_debugging && layout.is_none() && is_crowded {
        options.layout = Layout::AllInDram.into();
        report = eshmem_link::link(&for_lld, &options);
    }
    let report = report?;
    for note in report.notes.iter().filter(|_| setting(VERBOSE).is_some()) {
        eprintln!("eshmem: {note}");
    }
    report.moved.iter().try_for_each(|moved| asked.tell(&moved.to_string()))
}

fn link_with_c_library(
    for_lld: &mut Vec<OsString>,
    options: &eshmem_link::Options,
) -> Result<Report, LinkError> {
    match eshmem_link::link(for_lld, options) {
        // The C that a build script compiled may call the C library.
        Err(LinkError::Lld(messages))
            if messages.contains("undefined symbol")
                && let Ok(libraries) = super::c::libraries(&messages) =>
        {
            for_lld.extend(libraries);
            eshmem_link::link(for_lld, options)
        }
        result => result,
    }
}
