//! Links a C program, in the fastest layout in which it fits.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_contract::role::Role;
use eshmem_host::Program;
use eshmem_link::esdk::{self, Script};
use eshmem_link::{Layout, LinkError, Options, Report};

use super::arguments::Arguments;
use super::gcc::notes::Notes;
use super::gcc::{addresses, unsupported};
use super::library::Library;
use super::scanf;

/// The SRAM to leave for the runtime's tables, on 16 PEs.
const TABLES: u32 = 256;
/// The SRAM to leave for the symmetric heap, in a program that allocates from it.
const LEAST_HEAP: u32 = 4096;
/// The heap that is worth smaller, slower code, though not a move to DRAM.
const AMPLE_HEAP: u32 = 12 * 1024;

/// Only inlining shows which team a program passes, so constants are then propagated once more.
/// The last pass does nothing, and is the one after which the IR can be printed.
const FOR_SPEED: &str = "--lto-newpm-passes=globaldce,default<O2>,ipsccp,deadargelim,\
    function(instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce,no-op-module";

/// One way to fit a program.
#[derive(Clone, Copy, PartialEq)]
struct Plan {
    layout: Layout,
    is_small: bool,
}

const LAST_RESORT: Plan = Plan { layout: Layout::AllInDram, is_small: true };

pub fn link(
    library: &Library,
    mut inputs: Vec<OsString>,
    arguments: &Arguments,
    notes: &Notes,
    output: &Path,
) -> Result<()> {
    let script = script(arguments, notes);
    let usual = if script == Some(Script::Legacy) { Layout::AllInDram } else { Layout::Sram };
    let asked = Plan {
        layout: arguments.layout.map_or(usual, Into::into),
        is_small: arguments.optimises_for_size(),
    };
    if spares_sram(arguments, notes) {
        inputs.push(library.malloc_in_dram().into());
    }

    // The output appears whole or not at all, also to another run of the same program.
    let folder = output.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let cannot_write = || format!("cannot write {}", output.display());
    let is_special = output.metadata().is_ok_and(|metadata| !metadata.is_file());
    let work = if is_special { tempfile::tempdir() } else { tempfile::tempdir_in(folder) };
    let work = work.with_context(cannot_write)?;
    let linked = work.path().join("program");
    let attempt = |plan| match attempt(library, &inputs, arguments, notes, plan, &linked) {
        Ok(report) if scanf::may_allocate(&report.output) => {
            let inputs = [&inputs[..], &[library.allocating_scanf().into()]].concat();
            attempt(library, &inputs, arguments, notes, plan, &linked)
        }
        result => result,
    };
    let (plan, result) = match arguments.layout {
        Some(_) => (asked, attempt(asked)),
        None if script.is_some() => within_script(asked, notes, attempt)?,
        None => first_that_fits(asked, arguments.link.heap.is_some(), attempt)?,
    };
    let report = result.map_err(|error| match error {
        LinkError::Lld(messages) => anyhow!(explain(&messages)),
        error => error.into(),
    })?;
    eprint!("{}", for_users(&report.warnings));
    report.notes.iter().for_each(|note| log::debug!("{note}"));
    addresses::clashes(&notes.fixed_addresses, &report)?.iter().for_each(|it| log::warn!("{it}"));
    if plan != asked {
        eprintln!("eshmem: {}", change(plan, &report));
    }
    if is_special { fs::write(output, fs::read(linked)?) } else { fs::rename(linked, output) }
        .with_context(cannot_write)
}

/// Whether a link has failed for its statics, which `--symmetric-dram` could move.
pub fn needs_symmetric_dram(error: &anyhow::Error, arguments: &Arguments, notes: &Notes) -> bool {
    let may_move = arguments.link.symmetric_dram.is_none()
        && arguments.link.together.is_none()
        && arguments.layout.is_none_or(|layout| Layout::from(layout) != Layout::Sram)
        && script(arguments, notes).is_none();
    // The statics keep half of SRAM in any case.
    may_move
        && matches!(error.downcast_ref(), Some(LinkError::SramOverflow(it)) if it.used > SRAM_SIZE / 2)
}

/// The eSDK's linker script that the program goes by, if it is one of the eSDK's.
fn script(arguments: &Arguments, notes: &Notes) -> Option<Script> {
    (arguments.is_esdk || notes.is_esdk).then(|| arguments.script.unwrap_or_default())
}

/// Whether the program has uses of its own for the SRAM that its code and variables leave.
fn spares_sram(arguments: &Arguments, notes: &Notes) -> bool {
    script(arguments, notes).is_some() || !notes.fixed_addresses.is_empty()
}

/// A script says which memory everything lies in, so all that can give is the code's size.
fn within_script(
    asked: Plan,
    notes: &Notes,
    attempt: impl Fn(Plan) -> Result<Report, LinkError>,
) -> Result<(Plan, Result<Report, LinkError>)> {
    let result = attempt(asked);
    let is_too_big = match &result {
        Ok(report) => addresses::reaches_any(&notes.fixed_addresses, report),
        Err(error) => matches!(error, LinkError::SramOverflow(_)),
    };
    let small = Plan { is_small: true, ..asked };
    Ok(if is_too_big && small != asked { (small, attempt(small)) } else { (asked, result) })
}

/// Tries ever smaller and slower plans, and returns the last with its result.
fn first_that_fits(
    asked: Plan,
    is_heap_given: bool,
    attempt: impl Fn(Plan) -> Result<Report, LinkError>,
) -> Result<(Plan, Result<Report, LinkError>)> {
    let small = [Layout::Sram, Layout::ColdInDram].map(|layout| Plan { layout, is_small: true });
    for plan in [asked].into_iter().chain(small.into_iter().filter(|&plan| plan != asked)) {
        match attempt(plan) {
            Ok(report) if !is_heap_given && !leaves_room(plan, &report)? => {}
            // Each attempt at a huge program takes seconds, and the last shows if others can work.
            Err(LinkError::SramOverflow(overflow))
                if plan == asked && overflow.used > 2 * SRAM_SIZE =>
            {
                match attempt(LAST_RESORT) {
                    Ok(report) if code_may_fit(&report)? => {}
                    result => return Ok((LAST_RESORT, result)),
                }
            }
            Err(LinkError::SramOverflow(_)) => {}
            result => return Ok((plan, result)),
        }
    }
    Ok((LAST_RESORT, attempt(LAST_RESORT)))
}

/// Whether the code would fit in SRAM if half of it were cold.
fn code_may_fit(report: &Report) -> Result<bool> {
    let program = Program::open(&report.output)?;
    let code = program.symbols().iter().filter(|symbol| symbol.is_code).map(|symbol| symbol.size);
    Ok(report.sram_bytes + code.sum::<u32>() / 2 <= SRAM_SIZE)
}

fn attempt(
    library: &Library,
    inputs: &[OsString],
    asked: &Arguments,
    notes: &Notes,
    plan: Plan,
    output: &Path,
) -> Result<Report, LinkError> {
    let mut arguments = inputs.to_vec();
    if plan.layout != Layout::Sram {
        arguments.push(library.constants_in_dram().into());
    }
    arguments.extend(library.archives());
    // Library calls are inlined only now, so the loops around them need the whole pipeline again.
    let flags: &[&str] = if plan.is_small {
        &[
            "--lto-newpm-passes=globaldce,forceattrs,default<Oz>",
            "-mllvm",
            "-force-attribute=minsize",
        ]
    } else {
        &[FOR_SPEED]
    };
    arguments.extend(flags.iter().map(OsString::from));
    let flags = ["-melf32lriscv", "--disable-verify", "--error-limit=0", "-o"];
    arguments.extend(flags.map(OsString::from));
    arguments.push(output.into());
    let mut options = Options::new(library.toolchain.lld());
    (options.layout, options.optimise_for_size) = (plan.layout, plan.is_small);
    asked.link.apply(&mut options);
    if library.has_symmetric_dram {
        options.symmetric_dram.get_or_insert_default().includes_c = true;
    }
    options.esdk = esdk::Options { script: script(asked, notes), tags: notes.tags.clone() };
    let llvm_ir = output.with_extension("ir");
    if asked.unrolls(spares_sram(asked, notes)) && !plan.is_small {
        // No earlier attempt's IR may pass for this one's.
        _ = fs::remove_dir_all(&llvm_ir);
        let mut folder = OsString::from("-ir-dump-directory=");
        folder.push(&llvm_ir);
        arguments.extend([
            "-mllvm".into(),
            "-print-after=no-op-module".into(),
            "-mllvm".into(),
            folder,
        ]);
        options.llvm_ir = Some(llvm_ir);
    }
    eshmem_link::link(&arguments, &options)
}

fn leaves_room(plan: Plan, report: &Report) -> Result<bool> {
    let free = SRAM_SIZE.saturating_sub(report.sram_bytes + report.stack_bytes);
    if free >= TABLES + if plan.is_small { LEAST_HEAP } else { AMPLE_HEAP } {
        return Ok(true);
    }
    let program = Program::open(&report.output)?;
    Ok(free >= TABLES && !program.symbols().iter().any(|symbol| symbol.roles.has(Role::Allocates)))
}

fn change(plan: Plan, report: &Report) -> String {
    let moved = report.dram_bytes;
    match plan.layout {
        Layout::Sram => {
            "to leave room in SRAM, the program is optimised for size, not speed".into()
        }
        Layout::ColdInDram => format!(
            "to fit in SRAM, {moved} bytes of cold code and constants moved to DRAM, where each \
             read takes over 500 cycles"
        ),
        _ => format!(
            "to fit in SRAM, all {moved} bytes of code and constants moved to DRAM, where code \
             runs about 100 times slower"
        ),
    }
}

/// lld's messages, without those about the bitcode of another LLVM release.
fn for_users(messages: &str) -> String {
    let is_noise = |line: &str| {
        line.is_empty()
            || line.ends_with("(ignoring feature)")
            || line.ends_with("(ignoring target-abi)")
            || line.contains("inking two modules of different")
    };
    messages.lines().filter(|line| !is_noise(line)).flat_map(|line| [line, "\n"]).collect()
}

fn explain(messages: &str) -> String {
    let messages = for_users(messages);
    let missing =
        messages.lines().filter_map(|line| Some(line.split_once("undefined symbol: ")?.1));
    let missing: Vec<_> = missing.map(|name| format!("`{name}`")).collect();
    let messages = messages.trim_end().replace("rust-lld: error: ", "");
    if let Some((file, _)) = messages.lines().find_map(|line| line.split_once(" is incompatible")) {
        return format!("{file} is for another machine: compile it again with `eshmem cc`");
    }
    if missing.is_empty() {
        return format!("cannot link: {messages}");
    }
    let is_atomic = |name: &String| name.starts_with("`__sync_") || name.starts_with("`__atomic_");
    let remedy = if missing.iter().any(is_atomic) {
        ": the chip has no instructions for the compiler's atomics, so use shmem_atomic_*".into()
    } else if missing.iter().any(|name| name.starts_with("`coprthr")) {
        format!(": {}", unsupported::COPRTHR)
    } else {
        String::new()
    };
    let places = messages.lines().filter(|line| !line.starts_with(">>>   "));
    format!(
        "neither the program nor eshmem's libraries define {}{remedy}\n{}",
        missing.join(", "),
        places.collect::<Vec<_>>().join("\n")
    )
}
