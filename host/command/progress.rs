//! The line that shows a terminal how far a long run has come.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use eshmem_contract::memory::CLOCK_HZ;
use eshmem_host::Monitor;

/// The line appears once the terminal has had nothing else for this long.
const SILENCE: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
const ERASE_LINE: &str = "\r\x1b[K";

struct Line<'a> {
    is_shown: bool,
    last_output: Instant,
    stderr: &'a mut (dyn Write + Send),
}

/// One of the command's streams. Writing to it takes the line away first.
struct Stream<'a, 'line> {
    /// With none, it is standard error.
    stdout: Option<&'a mut dyn Write>,
    line: &'a Mutex<Line<'line>>,
}

/// Calls `run` with standard output and error, and shows progress if the latter is a terminal.
pub fn show<T>(
    monitor: &Monitor,
    stdout: &mut dyn Write,
    stderr: &mut (dyn Write + Send),
    run: impl FnOnce(&mut dyn Write, &mut dyn Write) -> T,
) -> T {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    if !io::stderr().is_terminal() || is_dumb {
        return run(stdout, stderr);
    }
    let started = Instant::now();
    let line = &Mutex::new(Line { is_shown: false, last_output: started, stderr });
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut cycles = 0;
            while ended.recv_timeout(INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                let mut line = lock(line);
                // A clock that stands still means that the program is reading what the user types.
                let is_moving = std::mem::replace(&mut cycles, monitor.cycles()) != cycles;
                if is_moving && line.last_output.elapsed() >= SILENCE {
                    line.is_shown = true;
                    let _ = line.stderr.write_all(text(monitor, started.elapsed()).as_bytes());
                }
            }
            lock(line).erase();
        });
        // A pipe may lead to the same terminal, so its output counts too.
        let mut stdout = Stream { stdout: Some(stdout), line };
        let result = run(&mut stdout, &mut Stream { stdout: None, line });
        drop(running);
        result
    })
}

fn text(monitor: &Monitor, elapsed: Duration) -> String {
    let millions = monitor.cycles() as f64 / 1e6;
    let on_chip = monitor.cycles() as f64 / f64::from(CLOCK_HZ);
    let (seconds, running) = (elapsed.as_secs(), monitor.running());
    format!(
        "{ERASE_LINE}{seconds} s: {millions:.1} M cycles ({on_chip:.3} s of chip time), PEs running: {running}"
    )
}

fn lock<'a, 'line>(line: &'a Mutex<Line<'line>>) -> MutexGuard<'a, Line<'line>> {
    line.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Line<'_> {
    fn erase(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            // Progress is not worth failing a run for.
            let _ = self.stderr.write_all(ERASE_LINE.as_bytes());
        }
    }
}

impl Write for Stream<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut line = lock(self.line);
        line.erase();
        line.last_output = Instant::now();
        match &mut self.stdout {
            Some(stdout) => stdout.write(bytes),
            None => line.stderr.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        // Neither stream has a buffer.
        Ok(())
    }
}
