//! Talks GDB's remote protocol, for as long as that needs no more of the run.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use eshmem_host::Monitor;
use gdbstub::stub::state_machine::GdbStubStateMachine as State;
use gdbstub::stub::{GdbStub, MultiThreadStopReason};

use crate::inferior::{Next, Stop};
use crate::target::{self, Target};

/// How often a server that waits for GDB looks whether it has been told to end.
const PATIENCE: Duration = Duration::from_millis(100);
/// Bytes of text in one packet.
const TEXT_BYTES: usize = 1024;

/// Why GDB is no longer served.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Parting {
    /// It has seen the program end or has said goodbye, or a signal has come.
    #[error("GDB has left")]
    Left,
    /// It has gone without a word.
    #[error("the connection to GDB was lost")]
    Lost,
    /// What came was not GDB's protocol.
    #[error("what came from GDB was malformed: {0}")]
    Malformed(String),
}

/// The way to GDB and back.
pub struct Connection {
    incoming: Receiver<u8>,
    outgoing: BufWriter<Box<dyn Write>>,
}

impl Connection {
    /// Takes the two halves of a socket.
    pub fn new(reader: impl Read + Send + 'static, writer: impl Write + 'static) -> Self {
        // A thread reads, so that a search can look for Ctrl-C without waiting.
        let (sender, incoming) = mpsc::sync_channel(TEXT_BYTES);
        let mut bytes = BufReader::new(reader).bytes().map_while(Result::ok);
        std::thread::spawn(move || bytes.try_for_each(|byte| sender.send(byte)));
        Self { incoming, outgoing: BufWriter::new(Box::new(writer)) }
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<u8>, Parting> {
        self.outgoing.flush().map_err(|_| Parting::Lost)?;
        match self.incoming.recv_timeout(patience) {
            Ok(byte) => Ok(Some(byte)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Parting::Lost),
        }
    }

    /// Prints on GDB's console, which `gdbstub` offers only in answer to a command.
    fn say(&mut self, text: &str) -> io::Result<()> {
        text.as_bytes().chunks(TEXT_BYTES).try_for_each(|part| {
            let packet = format!("O{}", hex::encode(part));
            write!(self.outgoing, "${packet}#{:02x}", packet.bytes().fold(0, u8::wrapping_add))
        })
    }
}

impl gdbstub::conn::Connection for Connection {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.outgoing.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.outgoing.flush()
    }
}

pub struct Server(State<'static, Target, Connection>);

impl Server {
    pub fn new(connection: Connection, target: &mut Target) -> Result<Self, Parting> {
        GdbStub::new(connection).run_state_machine(target).map(Self).map_err(parting)
    }

    /// Returns once GDB wants to go where the run has not been.
    pub fn serve(self, target: &mut Target, monitor: &Monitor) -> Result<Self, Parting> {
        if !target.inferior.start() {
            return Ok(self);
        }
        let mut state = self.0;
        while !monitor.is_interrupted() {
            let next = match state {
                State::Idle(mut stub) => match stub.borrow_conn().receive(PATIENCE)? {
                    Some(byte) => {
                        target.overhear(byte);
                        stub.incoming_data(target, byte)
                    }
                    None => Ok(stub.into()),
                },
                State::Running(mut stub) => match stub.borrow_conn().receive(Duration::ZERO)? {
                    Some(byte) => stub.incoming_data(target, byte),
                    None => match target.inferior.advance() {
                        Next::Searching => Ok(stub.into()),
                        Next::NeedsRun => return Ok(Self(stub.into())),
                        Next::Stop(Stop { pe, reason, text }) => {
                            stub.borrow_conn().say(&text).map_err(|_| Parting::Lost)?;
                            stub.report_stop(target, target::stop_reason(pe, reason))
                        }
                    },
                },
                State::CtrlCInterrupt(stub) => {
                    target.inferior.interrupt();
                    stub.interrupt_handled(target, None::<MultiThreadStopReason<u32>>)
                }
                State::Disconnected(_) => break,
            };
            state = next.map_err(parting)?;
        }
        Err(Parting::Left)
    }
}

fn parting(error: gdbstub::stub::GdbStubError<target::NoSuchThread, io::Error>) -> Parting {
    if error.is_connection_error() { Parting::Lost } else { Parting::Malformed(error.to_string()) }
}
