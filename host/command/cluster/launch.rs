//! Starts a job with the library's launcher, and sees that it ends.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use anyhow::{Context, Result};
use eshmem_host::Monitor;

use crate::build::cluster::INSTALL;
use crate::run::parse_pes;

/// How long a launcher gets to end its job before it is killed.
const TIME_TO_END: Duration = Duration::from_secs(10);

/// How to start a job.
#[derive(clap::Args, Clone)]
pub struct Launch {
    /// How many PEs to run; -np works too [default: the launcher's choice]
    #[arg(short = 'n', long, alias = "np", value_name = "PES", value_parser = parse_pes)]
    pes: Option<NonZeroUsize>,
    /// The launcher and its options, as one word: 'mpirun --hostfile hosts', or srun
    #[arg(long, value_name = "COMMAND", default_value = "mpirun", value_parser = parse_words)]
    launcher: Words,
    /// Each PE's symmetric heap, such as 512M or 2G [default: SHMEM_SYMMETRIC_SIZE, or 64M]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    symmetric_size: Option<u64>,
}

/// There is at least one.
#[derive(Clone)]
struct Words(Vec<String>);

fn parse_words(text: &str) -> Result<Words> {
    let words =
        shlex::split(text).filter(|words| words.first().is_some_and(|it| !it.starts_with('-')));
    words.map(Words).context("give a program and then its options, quoted as in a shell")
}

fn parse_size(text: &str) -> Result<u64> {
    eshmem_contract::size::parse(text).context("give a size such as 4096, 512M or 1.5G")
}

impl Launch {
    /// The launcher, ready for the program's arguments. `pes` overrides the command line's count.
    pub fn command(&self, executable: &Path, pes: Option<usize>) -> Command {
        const OVERSUBSCRIBE: &str = "OMPI_MCA_rmaps_base_oversubscribe";
        let mut launcher = Command::new(&self.launcher.0[0]);
        launcher.args(&self.launcher.0[1..]);
        if let Some(pes) = pes.or(self.pes.map(NonZeroUsize::get)) {
            launcher.args(["-n", &pes.to_string()]);
        }
        // A program from the chip wants 16 PEs, even on a laptop with fewer cores.
        launcher.env(OVERSUBSCRIBE, env::var_os(OVERSUBSCRIBE).unwrap_or("1".into()));
        // Not every launcher passes the environment on to other machines.
        if let Some(bytes) = self.symmetric_size {
            launcher.args(["env", &format!("SHMEM_SYMMETRIC_SIZE={bytes}")]);
        }
        launcher.arg(executable);
        launcher
    }
}

/// Why a job ended.
pub enum Ending {
    Exited(u8),
    TimedOut,
    Interrupted,
}

impl Ending {
    pub fn status(&self) -> u8 {
        match *self {
            Self::Exited(status) => status,
            Self::TimedOut => 124,
            Self::Interrupted => 130,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(formatter, "the job ended with status {status}"),
            Self::TimedOut => formatter.write_str("the job timed out, and was ended"),
            Self::Interrupted => formatter.write_str("the job was interrupted"),
        }
    }
}

/// Runs the launcher until it ends, the time is up or a signal comes.
pub fn run(
    launcher: &mut Command,
    timeout: Option<Duration>,
    monitor: &Monitor,
    reads_input: bool,
) -> Result<Ending> {
    // A launcher that is signalled twice leaves its job behind, so a terminal's Ctrl-C must not
    // reach it. Outside the terminal's process group, it gets its input through a pipe.
    launcher.process_group(0);
    if !reads_input {
        launcher.stdin(Stdio::null());
    } else if is_in_foreground() {
        launcher.stdin(Stdio::piped());
    } else if io::stdin().is_terminal() {
        launcher.stdin(Stdio::null());
    }
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call. It has the job end even if this command is killed.
    unsafe {
        launcher.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
            Ok(())
        });
    }
    log::debug!("running {launcher:?}");
    let name = launcher.get_program().display().to_string();
    let mut child = launcher.spawn().with_context(|| format!("{INSTALL}. Cannot start {name}"))?;
    if let Some(mut input) = child.stdin.take() {
        thread::spawn(move || io::copy(&mut io::stdin(), &mut input));
    }

    let (started, interrupt) = (Instant::now(), monitor.interrupt_flag());
    let is_late = || timeout.is_some_and(|timeout| started.elapsed() >= timeout);
    if let Some(status) = wait(&mut child, || is_late() || interrupt.load(Ordering::Relaxed))? {
        return Ok(Ending::Exited(status));
    }
    let (ending, asked) =
        (if is_late() { Ending::TimedOut } else { Ending::Interrupted }, Instant::now());
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        // SAFETY: the launcher has not been waited for, so its group is still this one.
        unsafe { libc::killpg(child.id() as libc::pid_t, signal) };
        if wait(&mut child, || signal == libc::SIGTERM && asked.elapsed() > TIME_TO_END)?.is_some()
        {
            break;
        }
    }
    Ok(ending)
}

fn is_in_foreground() -> bool {
    // SAFETY: both calls only read this process's state.
    unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() }
}

/// The child's status as a shell gives it, unless this `gives_up` first.
fn wait(child: &mut Child, gives_up: impl Fn() -> bool) -> io::Result<Option<u8>> {
    while !gives_up() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8));
        }
        thread::sleep(Duration::from_millis(10));
    }
    Ok(None)
}
