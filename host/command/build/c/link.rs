//! Links a C program, for speed if it then fits and otherwise for size.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use eshmem_contract::launch::TABLES;
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_contract::role::Role;
use eshmem_host::Program;
use eshmem_link::esdk::{self, Script};
use eshmem_link::{AMPLE_HEAP, LEAST_HEAP, Layout, LinkError, Options, Report};

use super::arguments::Arguments;
use super::gcc::notes::Notes;
use super::gcc::{addresses, unsupported};
use super::library::Library;
use super::scanf;
use crate::build::link_options::LinkOptions;

/// Only inlining shows which team a program passes, so constants are then propagated once more.
/// The last pass does nothing, and is the one after which the IR can be printed.
const FOR_SPEED: &str = "--lto-newpm-passes=globaldce,default<O2>,ipsccp,deadargelim,\
    function(instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce,no-op-module";

/// One way to fit a program.
#[derive(Clone, Copy, PartialEq)]
struct Plan {
    layout: Layout,
    is_small: bool,
    /// Whether gets must allow for a constant, which is symmetric, having one copy in DRAM.
    shares_constants: bool,
}

/// About what optimising for size costs in cycles, as a multiple.
const SLOWDOWN_FOR_SIZE: f32 = 1.3;

pub fn link(
    library: &Library,
    mut inputs: Vec<OsString>,
    arguments: &Arguments,
    notes: &Notes,
    output: &Path,
) -> Result<()> {
    let script = script(arguments, notes);
    ensure!(
        !(notes.communicates && script == Some(Script::Legacy)),
        "SHMEM and MPI need each core to have its own variables, and with legacy.ldf all share \
         one copy: give -T fast.ldf, and --layout all-in-dram if the code does not fit"
    );
    let usual = match script {
        Some(Script::Legacy) => Layout::AllInDram,
        Some(_) => Layout::Sram,
        None => Layout::Auto,
    };
    let layout = arguments.layout.map_or(usual, Into::into);
    let shares_constants = matches!(layout, Layout::ColdInDram | Layout::AllInDram);
    let asked = Plan { layout, is_small: arguments.optimises_for_size(), shares_constants };
    if spares_sram(arguments, notes) {
        inputs.push(library.malloc_in_dram().into());
    }

    // The output appears whole or not at all, also to another run of the same program.
    let folder = output.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let cannot_write = || format!("cannot write {}", output.display());
    let is_special = output.metadata().is_ok_and(|metadata| !metadata.is_file());
    let work = if is_special { tempfile::tempdir() } else { tempfile::tempdir_in(folder) };
    let work = work.with_context(cannot_write)?;
    let linked = |plan: Plan| work.path().join(if plan.is_small { "small" } else { "fast" });
    let attempt = |plan| match attempt(library, &inputs, arguments, notes, plan, &linked(plan)) {
        Ok(report) if scanf::may_allocate(&report.output) => {
            let inputs = [&inputs[..], &[library.allocating_scanf().into()]].concat();
            attempt(library, &inputs, arguments, notes, plan, &linked(plan))
        }
        result => result,
    };
    let (plan, result) = match arguments.layout {
        Some(_) => (asked, attempt(asked)),
        None if script.is_some() => within_script(asked, notes, attempt)?,
        None => best_fit(asked, &arguments.link, attempt)?,
    };
    let report = result.map_err(|error| match error {
        LinkError::Lld(messages) => anyhow!(explain(&messages)),
        error => error.into(),
    })?;
    eprint!("{}", for_users(&report.warnings));
    report.notes.iter().for_each(|note| log::debug!("{note}"));
    addresses::clashes(&notes.fixed_addresses, &report)?.iter().for_each(|it| log::warn!("{it}"));
    change(asked, plan, &report).iter().try_for_each(|change| arguments.link.tell(change))?;
    let linked = report.output;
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
        Err(error) => matches!(error, LinkError::SramOverflow(_) | LinkError::Collision(_)),
    };
    let small = Plan { is_small: true, ..asked };
    Ok(if is_too_big && small != asked { (small, attempt(small)) } else { (asked, result) })
}

/// Chooses between the plan that was asked for and that for size, and returns it with its result.
fn best_fit(
    asked: Plan,
    options: &LinkOptions,
    attempt: impl Fn(Plan) -> Result<Report, LinkError>,
) -> Result<(Plan, Result<Report, LinkError>)> {
    let is_roomy = |plan, result: &Result<Report, LinkError>| match result {
        Ok(report) if report.moved.is_some() => Ok(false),
        Ok(report) if options.heap.is_none() => leaves_room(plan, report),
        result => Ok(!matches!(result, Err(LinkError::SramOverflow(_)))),
    };
    let (mut plan, mut result) = (asked, attempt(asked));
    if !asked.is_small && !is_roomy(plan, &result)? {
        let small = Plan { is_small: true, ..asked };
        match (&result, attempt(small)) {
            (Ok(fast), Ok(other)) if !is_better_small(fast, &other, options) => {}
            (Ok(_), Err(_)) => {}
            (_, other) => (plan, result) = (small, other),
        }
    }
    let moved = result.as_ref().ok().and_then(|report| report.moved.as_ref());
    // GDB's view needs functions whole, so all of them move or none.
    if options.debug && !is_roomy(plan, &result)? {
        plan = Plan { layout: Layout::AllInDram, shares_constants: true, ..plan };
    } else if moved.is_some_and(|moved| moved.has_named_constant) {
        plan.shares_constants = true;
    } else {
        return Ok((plan, result));
    }
    Ok((plan, attempt(plan)))
}

/// An estimate can be far out, and what it misses costs a hundredfold in DRAM. So without a record,
/// small code wins if it keeps all the program in SRAM, or all its loops.
fn is_better_small(fast: &Report, small: &Report, options: &LinkOptions) -> bool {
    let Some(moved) = &fast.moved else { return small.moved.is_none() };
    match (&small.moved, &options.heat) {
        (other, Some(_)) => {
            SLOWDOWN_FOR_SIZE * other.as_ref().map_or(1.0, |it| it.slowdown) < moved.slowdown
        }
        (Some(other), None) => moved.has_repeated && !other.has_repeated,
        (None, None) => true,
    }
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
    if plan.shares_constants {
        arguments.push(library.constants_in_dram().into());
    }
    arguments.extend(library.archives());
    // Library calls are inlined only now, so the loops around them need the whole pipeline again.
    let flags: &[&str] = if plan.is_small {
        &[
            "--lto-newpm-passes=globaldce,forceattrs,default<Oz>,no-op-module",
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
    options.makes_room_for_heap = true;
    asked.link.apply(&mut options);
    if library.has_symmetric_dram {
        options.symmetric_dram.get_or_insert_default().includes_c = true;
    }
    let llvm_ir = output.with_extension("ir");
    let unrolls = asked.unrolls(spares_sram(asked, notes)) && !plan.is_small;
    options.llvm_ir = unrolls.then(|| llvm_ir.clone());
    options.esdk = esdk::Options {
        script: script(asked, notes),
        tags: notes.tags.clone(),
        llvm_ir: notes.has_assembly.then(|| llvm_ir.clone()),
    };
    if unrolls || notes.has_assembly {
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
    }
    match eshmem_link::link(&arguments, &options) {
        Err(LinkError::Lld(messages)) if notes.has_assembly => {
            arguments.extend(undefined(&messages).map(with_other_prefix));
            match eshmem_link::link(&arguments, &options) {
                Err(LinkError::Lld(_)) => Err(LinkError::Lld(messages)),
                result => result,
            }
        }
        result => result,
    }
}

/// The symbols that lld's messages miss.
fn undefined(messages: &str) -> impl Iterator<Item = &str> {
    messages.lines().filter_map(|line| Some(line.split_once("undefined symbol: ")?.1))
}

/// Before its release of 2016, the eSDK's assembly put an underscore before each name of C's.
fn with_other_prefix(name: &str) -> OsString {
    let other = name.strip_prefix('_').map_or_else(|| format!("_{name}"), str::to_owned);
    format!("--defsym={name}={other}").into()
}

/// An ample heap is worth smaller, slower code, though not a move to DRAM.
fn leaves_room(plan: Plan, report: &Report) -> Result<bool> {
    let free = SRAM_SIZE.saturating_sub(report.sram_bytes + report.stack_bytes);
    if free >= TABLES + if plan.is_small { LEAST_HEAP } else { AMPLE_HEAP } {
        return Ok(true);
    }
    let program = Program::open(&report.output)?;
    Ok(free >= TABLES && !program.symbols().iter().any(|symbol| symbol.roles.has(Role::Allocates)))
}

/// The one line that says how the program was made to fit.
fn change(asked: Plan, plan: Plan, report: &Report) -> Option<String> {
    const FOR_SIZE: &str = "the program is optimised for size, not speed";
    match (&report.moved, plan.is_small != asked.is_small) {
        _ if plan.layout != asked.layout => Some(format!(
            "to fit in SRAM, all {} bytes of code and constants moved to DRAM, where code runs \
             about 100 times slower",
            report.dram_bytes
        )),
        (Some(moved), true) => Some(format!("{FOR_SIZE}, and {moved}")),
        (Some(moved), false) => Some(moved.to_string()),
        (None, true) => Some(format!("to leave room in SRAM, {FOR_SIZE}")),
        (None, false) => None,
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
    let missing: Vec<_> = undefined(&messages).map(|name| format!("`{name}`")).collect();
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
