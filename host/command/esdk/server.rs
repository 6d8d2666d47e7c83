//! Runs the chip for a host program that uses e-hal.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::{env, sync};

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use eshmem_hal::{Connection, DramFile, DramWindow, Server};
use eshmem_host::{Chip, Job, Monitor};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::OPTIONS_VARIABLE;
use crate::output::Limit;
use crate::settings::{Settings, explain, status};

#[derive(Parser)]
#[command(no_binary_name = true, override_usage = "ESHMEM_OPTIONS='[OPTIONS]' HOST_PROGRAM")]
struct Options {
    #[command(flatten)]
    settings: Settings,
}

pub fn serve() -> Result<ExitCode> {
    let mut connection = Connection::inherited()?;
    // These reach the program too, which may want the chip while it tidies up. Its end ends this.
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
        signal_hook::flag::register(signal, sync::Arc::default())?;
    }
    let status = run(&mut connection).unwrap_or_else(|error| {
        // A program whose reader has gone ends quietly, as by SIGPIPE.
        if !crate::is_broken_pipe(&error) {
            log::error!("{error:#}");
        }
        1
    });
    connection.finish(status);
    Ok(ExitCode::SUCCESS)
}

fn settings() -> Result<Settings> {
    let text = env::var_os(OPTIONS_VARIABLE).unwrap_or_default();
    let words = text.to_str().and_then(shlex::split);
    let mut words =
        words.with_context(|| format!("{OPTIONS_VARIABLE} has an open quote, or is not UTF-8"))?;
    if env::var_os("ESHMEM_BOARD").is_some_and(|value| value == "1")
        && !words.iter().any(|word| word == "--board")
    {
        words.push("--board".to_owned());
    }
    let options = Options::try_parse_from(words).map_err(|error| {
        anyhow!("in {OPTIONS_VARIABLE}: {}", error.to_string().trim().trim_start_matches("error: "))
    })?;
    Ok(options.settings)
}

/// Gives the status that the program is to exit with, or 0 to leave it its own.
fn run(connection: &mut Connection) -> Result<u8> {
    let settings = settings()?;
    settings.ensure_outputs_are_safe(&[])?;
    let job = settings.apply_to(Job::without_program());
    let mut observer = settings.observer(&job);
    let mut chip: Box<dyn Chip>;
    let dram = if settings.board {
        let board = eshmem_host::Board::open()?;
        let dram = DramWindow::of(&board);
        chip = Box::new(board);
        dram
    } else {
        chip = match &mut observer {
            Some(observer) => Box::new(observer),
            None => Box::new(job.emulator()),
        };
        let emulator = chip.as_emulator().expect("both kinds are emulators");
        DramFile::give_to(emulator).context("cannot make a temporary file for shared DRAM")?
    };
    let outcome = Server::new(&job, chip, dram, connection)?.checking(settings.check).run()?;

    let status = {
        // What a kernel's `main` returns means nothing to the eSDK.
        let outcome = &outcome.without_exit_statuses();
        observer.as_mut().map_or(outcome.status(), |observer| status(outcome, observer))
    };
    let mut stderr = BufWriter::new(io::stderr());
    // Nobody may be reading standard error.
    let _ = explain(&mut stderr, &outcome, observer.as_mut()).and_then(|()| stderr.flush());
    let limit = Limit::new(None, &Monitor::default());
    settings.save_results(&limit, &outcome, status, observer.as_mut())?;
    Ok(status)
}
