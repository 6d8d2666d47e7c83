//! `eshmem test --cluster`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use eshmem_contract::test::{LIST_VARIABLE, RUN_OPTION};
use eshmem_host::Monitor;
use libtest_mimic::{Arguments, Trial};

use super::launch::{self, Ending, Launch};
use crate::build::cluster::{Options, build};
use crate::run::{interruptible, parse_seconds};
use crate::test::{Test, project_here, settle_arguments};

#[derive(clap::Args)]
pub struct TestOptions {
    /// A Rust file or a cargo project [default: the project around this folder]
    program: Option<PathBuf>,
    /// Fail a test after this many seconds
    #[arg(long, value_name = "SECS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
    #[command(flatten)]
    launch: Launch,
    #[command(flatten, next_help_heading = "As in cargo test")]
    libtest: Arguments,
    #[command(flatten)]
    build: Options,
}

pub fn run(mut options: TestOptions) -> Result<ExitCode> {
    settle_arguments(&mut options.program, &mut options.libtest)?;
    let program = options.program.map_or_else(project_here, Ok)?;
    let executables = build(&program, &options.build, true)?;
    // One job may take every core.
    options.libtest.test_threads.get_or_insert(1);
    let shows_output = options.libtest.nocapture || options.libtest.show_output;
    let (monitor, mut trials) = (interruptible()?, Vec::new());
    for executable in executables {
        for description in list(&executable)? {
            let Some(test) = Test::parse(&description) else { continue };
            let mut job = options.launch.command(&executable, test.pes);
            job.args([RUN_OPTION, &description]);
            let (monitor, timeout) = (monitor.clone(), options.timeout);
            let run = move || {
                let output = judge(job, timeout, &monitor, test.expected_panic.as_deref());
                let output = output.map_err(|error| format!("{error:#}"))?;
                if shows_output {
                    print!("{output}");
                }
                Ok(())
            };
            trials.push(Trial::test(test.name, run).with_ignored_flag(test.is_ignored));
        }
    }
    let status = libtest_mimic::run(&options.libtest, trials).exit_code();
    let is_interrupted = monitor.interrupt_flag().load(Ordering::Relaxed);
    Ok(if is_interrupted { Ending::Interrupted.status().into() } else { status })
}

/// The description of each test.
fn list(executable: &Path) -> Result<Vec<String>> {
    // A library's tests have libtest's `main`, which this option keeps from running anything.
    let listed = Command::new(executable).arg("--list").env(LIST_VARIABLE, "1").output()?;
    let errors = String::from_utf8_lossy(&listed.stderr);
    ensure!(listed.status.success(), "cannot list the tests of {}: {errors}", executable.display());
    let text = String::from_utf8_lossy(&listed.stdout);
    let mut descriptions: Vec<_> = text.split('\0').map(String::from).collect();
    descriptions.pop();
    descriptions.sort();
    Ok(descriptions)
}

/// Runs a test, and gives its output if it passes.
fn judge(
    mut job: Command,
    timeout: Duration,
    monitor: &Monitor,
    expected_panic: Option<&str>,
) -> Result<String> {
    ensure!(!monitor.interrupt_flag().load(Ordering::Relaxed), "{}", Ending::Interrupted);
    let log = tempfile::NamedTempFile::new().context("cannot make a file for the test's output")?;
    job.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
    let ending = launch::run(&mut job, Some(timeout), monitor, false)?;
    let printed = String::from_utf8_lossy(&fs::read(log.path())?).into_owned();
    let output = printed.replace('\0', "");
    let Some(expected) = expected_panic else {
        ensure!(ending.status() == 0, "{output}{ending}");
        return Ok(output);
    };
    // A NUL ends each panic's message.
    let panics = printed.split('\0').rev().skip(1).filter_map(|it| it.split_once(" panicked at "));
    let messages: Vec<_> =
        panics.filter_map(|(_, panic)| Some(panic.split_once('\n')?.1)).collect();
    ensure!(!messages.is_empty(), "{output}note: test did not panic as expected");
    ensure!(
        messages.iter().any(|message| message.contains(expected)),
        "{output}note: panic did not contain expected string {expected:?}"
    );
    Ok(output)
}
