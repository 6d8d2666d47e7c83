//! A run's output, which a stalled reader cannot hold past `--timeout` or a signal.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use eshmem_host::{Ending, Monitor};

/// Once the run is to end, a reader that takes nothing for this long has stalled.
const PATIENCE_MILLISECONDS: i32 = 300;

/// When to stop waiting for readers.
pub struct Limit {
    deadline: Option<Instant>,
    is_interrupted: Arc<AtomicBool>,
    has_dropped_output: AtomicBool,
}

/// A file or a standard stream, unbuffered. After its reader has stalled, it drops what it gets.
pub struct Output<'a> {
    file: File,
    limit: &'a Limit,
    has_stalled: bool,
}

impl Limit {
    pub fn new(timeout: Option<Duration>, monitor: &Monitor) -> Self {
        Self {
            deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            is_interrupted: monitor.interrupt_flag(),
            has_dropped_output: AtomicBool::new(false),
        }
    }

    pub fn on(&self, file: impl AsFd) -> io::Result<Output<'_>> {
        let file = File::from(file.as_fd().try_clone_to_owned()?);
        let file = terminal_that_never_blocks(&file).unwrap_or(file);
        Ok(Output { file, limit: self, has_stalled: false })
    }

    /// Why output was dropped, if any was.
    pub fn cut(&self) -> Option<Ending> {
        self.passed().filter(|_| self.has_dropped_output.load(Relaxed))
    }

    fn passed(&self) -> Option<Ending> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let interrupted = self.is_interrupted.load(Relaxed).then_some(Ending::Interrupted);
        interrupted.or(is_late.then_some(Ending::TimedOut))
    }
}

/// A terminal that has room for one byte blocks a write of more. It is opened afresh, so that the
/// shell's own descriptor keeps its mode.
fn terminal_that_never_blocks(file: &File) -> Option<File> {
    let path = file.is_terminal().then(|| format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    File::options().write(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path).ok()
}

impl Output<'_> {
    /// Whether there was room, or an error for `write` to report, before patience ran out.
    fn await_room(&self) -> io::Result<bool> {
        let mut wait =
            libc::pollfd { fd: self.file.as_raw_fd(), events: libc::POLLOUT, revents: 0 };
        // SAFETY: the pointer leads to one `pollfd`, and the count is 1.
        match unsafe { libc::poll(&raw mut wait, 1, PATIENCE_MILLISECONDS) } {
            -1 => Err(io::Error::last_os_error()),
            ready => Ok(ready > 0),
        }
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        while !self.has_stalled {
            if self.await_room()? {
                // A pipe with any room takes this much without blocking.
                match self.file.write(&bytes[..bytes.len().min(libc::PIPE_BUF)]) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
                    written => return written,
                }
            }
            self.has_stalled = self.limit.passed().is_some();
        }
        self.limit.has_dropped_output.store(true, Relaxed);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
