//! `eshmem debug`.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use eshmem_debugger::{Debuggee, Debugger, Parting};
use eshmem_host::{Console, Ending, Monitor};
use eshmem_observer::Observer;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use crate::gdb::GdbOptions;
use crate::output::Limit;
use crate::run::{self, RunOptions};
use crate::{build, settings};

/// What to debug, and how.
#[derive(clap::Args)]
pub struct DebugOptions {
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    gdb: GdbOptions,
}

pub fn run(DebugOptions { run: mut options, gdb }: DebugOptions) -> Result<ExitCode> {
    ensure!(!options.settings.board, "debugging needs the emulator: leave out --board");
    gdb.ensure_installed()?;
    options.ensure_outputs_are_safe(&[])?;
    options.program.build_for_debugging();
    let (job, path) = (options.job(&[])?, options.program.path());
    let debuggee = Debuggee::new(job.program());
    let debuggee = debuggee.with_context(|| format!("cannot debug {}", path.display()))?;
    let mut observer = Observer::new(&job, options.settings.watch().debug(true));

    let (monitor, is_signalled) = (Monitor::default(), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        if signal == SIGINT && gdb.shares_terminal() {
            // GDB gets Ctrl-C too, and passes it on as a request to stop.
            flag::register(signal, Arc::default())?;
        } else {
            flag::register(signal, monitor.interrupt_flag())?;
            flag::register(signal, Arc::clone(&is_signalled))?;
        }
    }
    let job = job.monitor(&monitor);
    let (connection, process) =
        gdb.connect(&debuggee.symbols, &build::source_folder(path), &monitor)?;

    let pes = job.pe_count(options.settings.mesh).min(options.settings.mesh.cores());
    let mut debugger = Debugger::new(debuggee, &mut observer, pes, connection, &monitor);
    let (stdout, stderr) = (&mut io::stdout(), &mut io::stderr());
    let outcome = match gdb.shares_terminal() {
        true => job.run_on(&mut debugger, Console { stdin: &mut io::empty(), stdout, stderr })?,
        false => job.run_with_stdin(&mut debugger, stdout, stderr)?,
    };
    let status = settings::status(&outcome, debugger.observer());
    let parting = debugger.finish(&outcome, status);

    let limit = Limit::new(None, &Monitor::default());
    options.settings.save_results(&limit, &outcome, status, Some(&mut observer))?;
    let _ = run::show_variables(stderr, &outcome, &options);
    let gdb_status = process.map(|gdb| gdb.wait(|| is_signalled.load(Relaxed))).transpose()?;
    ensure!(matches!(parting, Parting::Left), parting);
    let has_left_early = outcome.ending == Ending::Interrupted && !is_signalled.load(Relaxed);
    Ok(match gdb_status.flatten() {
        _ if status != 0 && !has_left_early => status.into(),
        Some(gdb_status) if !gdb_status.success() => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    })
}
