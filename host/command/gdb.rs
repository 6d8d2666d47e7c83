//! Brings GDB to a run: starts it, or waits for an editor's.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use eshmem_debugger::Connection;
use eshmem_host::Monitor;
use tempfile::TempDir;

use crate::build;

/// Where `--listen` leaves the files that an editor's GDB reads.
const EDITOR_FOLDER: &str = "target/debugger";
const SYMBOLS: &str = "symbols.elf";
const SCRIPT: &str = "setup.gdb";
const SETTINGS: &str = include_str!("template/setup.gdb");

/// How many folders deep a library's files lie at most.
const LIBRARY_DEPTH: usize = 7;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

const REMEDY: &str = "install it (on Debian, `apt install gdb-multiarch`), or set ESHMEM_GDB to \
    the path of a GDB that knows RISC-V";

/// How GDB comes.
#[derive(clap::Args)]
#[command(next_help_heading = "GDB")]
pub struct GdbOptions {
    /// Have GDB leave once it has run the commands of --ex
    #[arg(long)]
    batch: bool,
    /// A command for GDB to run at the start; give as many as you like
    #[arg(long, value_name = "COMMAND")]
    ex: Vec<String>,
    /// Start no GDB, and wait for an editor's on this port of 127.0.0.1
    #[arg(long, value_name = "PORT", conflicts_with_all = ["batch", "ex"])]
    listen: Option<u16>,
}

/// A GDB that this command has started. Dropping it ends it.
pub struct Gdb {
    process: Child,
    _folder: TempDir,
}

impl GdbOptions {
    /// Whether GDB has the terminal, so that standard input and Ctrl-C are its own.
    pub fn shares_terminal(&self) -> bool {
        self.listen.is_none()
    }

    /// Fails at once if there is no GDB to start, and not after a long build.
    pub fn ensure_installed(&self) -> Result<()> {
        if self.shares_terminal() {
            let name = name();
            let answer = Command::new(&name).arg("--version").output();
            answer.with_context(|| format!("debugging needs {}: {REMEDY}", name.display()))?;
        }
        Ok(())
    }

    /// Returns once GDB has connected. `sources` is the folder that the program's files are named from.
    pub fn connect(
        &self,
        symbols: &[u8],
        sources: &Path,
        monitor: &Monitor,
    ) -> Result<(Connection, Option<Gdb>)> {
        match self.listen {
            Some(port) => Ok((listen(port, symbols, sources, monitor)?, None)),
            None => self.start(symbols, sources, monitor).map(|(link, gdb)| (link, Some(gdb))),
        }
    }

    fn start(
        &self,
        symbols: &[u8],
        sources: &Path,
        monitor: &Monitor,
    ) -> Result<(Connection, Gdb)> {
        let folder = tempfile::tempdir()?;
        write_files(folder.path(), symbols, sources)?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;

        let mut command = Command::new(name());
        command.arg("--quiet").args(self.batch.then_some("--batch"));
        command.arg("-ix").arg(folder.path().join(SCRIPT)).arg(folder.path().join(SYMBOLS));
        command.arg("-ex").arg(format!("target remote {}", socket.display()));
        command.args(self.ex.iter().flat_map(|text| ["-ex", text]));
        log::debug!("running {command:?}");
        let mut gdb = Gdb { process: command.spawn()?, _folder: folder };
        let (stream, _) = accept(monitor, || {
            ensure!(gdb.process.try_wait()?.is_none(), "GDB ended before it connected: {REMEDY}");
            Ok(listener.accept())
        })?;
        Ok((Connection::new(stream.try_clone()?, stream), gdb))
    }
}

impl Gdb {
    /// Waits until the user leaves it, unless a signal ends this command first.
    pub fn wait(mut self, is_signalled: impl Fn() -> bool) -> Result<Option<ExitStatus>> {
        while !is_signalled() {
            if let Some(status) = self.process.try_wait()? {
                return Ok(Some(status));
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(None)
    }
}

impl Drop for Gdb {
    fn drop(&mut self) {
        // Both fail only if it has gone already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn name() -> PathBuf {
    env::var_os("ESHMEM_GDB").unwrap_or_else(|| "gdb-multiarch".into()).into()
}

fn listen(port: u16, symbols: &[u8], sources: &Path, monitor: &Monitor) -> Result<Connection> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("cannot listen on port {port}: give --listen another"))?;
    listener.set_nonblocking(true)?;
    let folder = Path::new(EDITOR_FOLDER);
    fs::create_dir_all(folder)
        .map_err(Into::into)
        .and_then(|()| write_files(folder, symbols, sources))
        .with_context(|| format!("cannot write into {EDITOR_FOLDER}"))?;
    eprintln!(
        "eshmem: waiting for GDB: {} -ix {EDITOR_FOLDER}/{SCRIPT} {EDITOR_FOLDER}/{SYMBOLS} \
         -ex 'target remote {}'",
        name().display(),
        listener.local_addr()?
    );
    let (stream, _) = accept(monitor, || Ok(listener.accept()))?;
    stream.set_nodelay(true)?;
    Ok(Connection::new(stream.try_clone()?, stream))
}

/// Tries a listener that does not block, until someone connects.
fn accept<T>(monitor: &Monitor, mut attempt: impl FnMut() -> Result<io::Result<T>>) -> Result<T> {
    while !monitor.is_interrupted() {
        match attempt()? {
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(POLL_INTERVAL),
            result => return Ok(result?),
        }
    }
    bail!("interrupted before GDB connected")
}

fn write_files(folder: &Path, symbols: &[u8], sources: &Path) -> Result<()> {
    // GDB reads a script line by line, and splits these commands' arguments as a shell does.
    let quoted = |path: &Path| {
        let text = path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
        format!("\"{}\"", text.replace('\n', "?"))
    };
    let mut script =
        format!("{SETTINGS}directory {}\n", quoted(&env::current_dir()?.join(sources)));
    let mut skips = String::new();
    for (name, folder) in build::library_sources()? {
        script += &format!("set substitute-path {name} {}\n", quoted(&folder));
        // A star matches no slash.
        for depth in 1..=LIBRARY_DEPTH {
            let files = folder.join(vec!["*"; depth].join("/"));
            skips += &format!("skip -gfile {}\n", quoted(&files));
        }
    }
    // Each `skip` would print a line.
    script += &format!("define skip-libraries\n{skips}end\npipe skip-libraries | cat >/dev/null\n");
    fs::write(folder.join(SCRIPT), script)?;
    Ok(fs::write(folder.join(SYMBOLS), symbols)?)
}
