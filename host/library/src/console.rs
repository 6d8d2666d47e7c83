//! The program's standard streams.

use std::io::{self, Read, Write};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::Monitor;
use crate::relay::Limits;

/// How soon a wait for input notices that the run is to end.
const INPUT_PATIENCE: Duration = Duration::from_millis(50);

/// The longest line that is held back until it is whole.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Where a program's input comes from and its output goes.
pub struct Console<'a> {
    /// What PE 0 reads. The others find their input empty.
    pub stdin: &'a mut dyn Read,
    /// Gets whole lines of standard output.
    pub stdout: &'a mut dyn Write,
    /// Gets whole lines of standard error.
    pub stderr: &'a mut dyn Write,
}

/// A console that a running job can keep.
pub(crate) struct Streams<'a> {
    pub stdin: Box<dyn Read + 'a>,
    pub stdout: Box<dyn Write + 'a>,
    pub stderr: Box<dyn Write + 'a>,
}

impl Streams<'_> {
    /// This process's own.
    pub fn standard(limits: &Limits) -> Self {
        let stdin = Box::new(TimedStdin::new(limits.time, &limits.monitor));
        Self { stdin, stdout: Box::new(io::stdout()), stderr: Box::new(io::stderr()) }
    }
}

impl<'a, 'console: 'a> From<Console<'console>> for Streams<'a> {
    fn from(Console { stdin, stdout, stderr }: Console<'console>) -> Self {
        Self { stdin: Box::new(stdin), stdout: Box::new(stdout), stderr: Box::new(stderr) }
    }
}

/// One stream that all the PEs write to, a whole line at a time.
pub(crate) struct Lines<'a> {
    sink: Box<dyn Write + 'a>,
    /// The start of each PE's next line.
    held: Vec<Vec<u8>>,
    /// The PE whose unfinished line is the last thing in the sink.
    open: Option<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(sink: Box<dyn Write + 'a>, pes: usize) -> Self {
        Self { sink, held: vec![Vec::new(); pes], open: None }
    }

    pub fn write(&mut self, pe: usize, text: &[u8]) -> io::Result<()> {
        let whole = text.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let (lines, rest) = text.split_at(whole);
        if !lines.is_empty() {
            self.held[pe].extend(lines);
            self.release(pe)?;
        }
        self.held[pe].extend(rest);
        if self.held[pe].len() > MAX_LINE_BYTES { self.release(pe) } else { Ok(()) }
    }

    /// Writes whole lines that are no PE's.
    pub fn interject(&mut self, lines: &[u8]) -> io::Result<()> {
        self.end_line()?;
        self.sink.write_all(lines)
    }

    /// Writes out every unfinished line, each apart from the next.
    pub fn release_all(&mut self) -> io::Result<()> {
        (0..self.held.len()).try_for_each(|pe| self.release(pe))?;
        self.sink.flush()
    }

    /// Makes sure that what is written next starts a line.
    pub fn end_line(&mut self) -> io::Result<()> {
        self.open.take().map_or(Ok(()), |_| self.sink.write_all(b"\n"))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }

    /// Writes out this PE's unfinished line.
    pub fn release(&mut self, pe: usize) -> io::Result<()> {
        let text = std::mem::take(&mut self.held[pe]);
        let Some(&last) = text.last() else { return Ok(()) };
        if self.open != Some(pe) {
            self.end_line()?;
        }
        self.open = (last != b'\n').then_some(pe);
        self.sink.write_all(&text)
    }
}

/// This process's standard input, which gives up at a deadline or when the run is interrupted.
pub(crate) struct TimedStdin {
    deadline: Option<Instant>,
    monitor: Monitor,
}

impl TimedStdin {
    pub fn new(timeout: Option<Duration>, monitor: &Monitor) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { deadline, monitor: monitor.clone() }
    }
}

impl Read for TimedStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (sender, receiver) = mpsc::channel();
        let mut bytes = vec![0; buffer.len()];
        std::thread::spawn(move || sender.send(io::stdin().read(&mut bytes).map(|n| (n, bytes))));
        while !self.monitor.is_interrupted() && self.deadline.is_none_or(|end| Instant::now() < end)
        {
            if let Ok(answer) = receiver.recv_timeout(INPUT_PATIENCE) {
                let (count, bytes) = answer?;
                buffer[..count].copy_from_slice(&bytes[..count]);
                return Ok(count);
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}
