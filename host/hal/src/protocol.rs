//! What the C library and the server say to each other. `c/internal.h` is the other side.
//!
//! Each request has one reply. Both are a header in this machine's byte order, and then some bytes.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use eshmem_contract::memory::DRAM_SIZE;
use eshmem_host::Workgroup;

/// A host program keeps the library that it was linked with, whatever becomes of the command.
const VERSION: u32 = 1;

/// Where the library leaves the socket for the server.
const DESCRIPTOR: RawFd = 3;

/// How long a program gets to make one more call, and so learn that its run has failed.
const LAST_PATIENCE: Duration = Duration::from_secs(1);

/// A request's header: its kind, its operands, and the count of its bytes.
const REQUEST_WORDS: usize = 10;

pub enum Request {
    /// Answered by the mesh's rows, columns and first core, whether the chip is emulated, and the
    /// offset and path of DRAM's window.
    Hello,
    Read {
        address: u32,
        length: u32,
    },
    Write {
        address: u32,
        bytes: Vec<u8>,
    },
    /// `part` is counted from the corner of `group`.
    Load {
        group: Workgroup,
        part: Workgroup,
        path: PathBuf,
    },
    Start(Workgroup),
    ResetCores(Workgroup),
    ResetChip,
    Sleep(Duration),
    /// The program reads one of its clocks.
    Clock,
    /// It is exiting.
    End,
}

/// What the program is to do about a request.
#[derive(Clone, Copy)]
pub enum Verdict {
    Done,
    /// The call returns `E_ERR`. The reply's bytes say why.
    Refused,
    /// The run is over, and the program exits with this status.
    Exit(u8),
}

/// How the program's clocks are to move, since the last reply.
#[derive(Clone, Copy, Default)]
pub struct Times {
    /// What has passed on the chip.
    pub emulated: Duration,
    /// The real time that emulating has taken, outside the program's calls.
    pub unasked: Duration,
}

/// The server's end of the socket.
pub struct Connection {
    socket: UnixStream,
    /// The host program's, once it has said hello.
    process: Option<libc::pid_t>,
    owes_reply: bool,
}

impl Connection {
    /// The one that the library has started this process with. Call it once.
    pub fn inherited() -> io::Result<Self> {
        // SAFETY: `fcntl` takes no pointer here.
        if unsafe { libc::fcntl(DESCRIPTOR, libc::F_SETFD, libc::FD_CLOEXEC) } < 0 {
            return Err(io::Error::other("only a host program's e_init starts this server"));
        }
        // SAFETY: the descriptor is open, and was inherited, so nothing else in this process owns it.
        let socket = unsafe { UnixStream::from_raw_fd(DESCRIPTOR) };
        Ok(Self { socket, process: None, owes_reply: false })
    }

    /// Waits up to `patience` for a request or for the program's end, and says if one has come.
    pub(crate) fn has_news(&self, patience: Duration) -> bool {
        let mut socket =
            libc::pollfd { fd: self.socket.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer leads to one `pollfd`, and the count is 1.
        unsafe { libc::poll(&raw mut socket, 1, patience.as_millis() as i32) > 0 }
    }

    /// The next request, unless the program has gone.
    pub(crate) fn receive(&mut self) -> io::Result<Option<Request>> {
        match self.read_request() {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset
                ) =>
            {
                Ok(None)
            }
            request => request.map(Some),
        }
    }

    fn read_request(&mut self) -> io::Result<Request> {
        let mut header = [[0; 4]; REQUEST_WORDS];
        self.socket.read_exact(header.as_flattened_mut())?;
        let [kind, operands @ .., length] = header.map(u32::from_ne_bytes);
        let mut bytes = vec![0; length.min(DRAM_SIZE) as usize];
        self.socket.read_exact(&mut bytes)?;
        let area = |first: usize| {
            let [row, column, rows, columns] = std::array::from_fn(|index| operands[first + index]);
            Workgroup { row, column, rows, columns }
        };
        let [first, second, ..] = operands;
        self.owes_reply = true;
        Ok(match kind {
            0 if first == VERSION => {
                self.process = libc::pid_t::try_from(second).ok().filter(|&id| id > 0);
                Request::Hello
            }
            1 => Request::Read { address: first, length: second.min(DRAM_SIZE) },
            2 => Request::Write { address: first, bytes },
            3 => Request::Load {
                group: area(0),
                part: area(4),
                path: OsString::from_vec(bytes).into(),
            },
            4 => Request::Start(area(0)),
            5 => Request::ResetCores(area(0)),
            6 => Request::ResetChip,
            7 => Request::Sleep(Duration::new(first.into(), second)),
            8 => Request::Clock,
            9 => Request::End,
            _ => {
                let problem =
                    "the host program was linked with the e-hal of a newer eshmem; update this one";
                return Err(io::Error::other(problem));
            }
        })
    }

    /// A program that has gone needs no reply, and the next `receive` tells of it.
    pub(crate) fn reply(&mut self, verdict: Verdict, times: Times, bytes: &[u8]) {
        self.owes_reply = false;
        let verdict = match verdict {
            Verdict::Done => 0,
            Verdict::Refused => -1,
            Verdict::Exit(status) => 256 + i32::from(status),
        };
        let [emulated, unasked] =
            [times.emulated, times.unasked].map(|time| (time.as_nanos() as u64).to_ne_bytes());
        let length = (bytes.len() as u32).to_ne_bytes();
        let _ = self
            .socket
            .write_all(&[&emulated, &unasked, &verdict.to_ne_bytes()[..], &length, bytes].concat());
    }

    /// Answers the request at which the run has ended. With status 0, the program keeps its own.
    /// One that only watches DRAM would never hear of a failure, and gets SIGTERM.
    pub fn finish(mut self, status: u8) {
        let verdict = if status == 0 { Verdict::Done } else { Verdict::Exit(status) };
        let will_hear = self.owes_reply || status == 0 || self.has_news(LAST_PATIENCE);
        self.reply(verdict, Times::default(), &[]);
        if let Some(process) = self.process.filter(|_| !will_hear) {
            // SAFETY: `kill` takes no pointer.
            unsafe { libc::kill(process, libc::SIGTERM) };
        }
    }
}
