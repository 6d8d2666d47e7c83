//! Serves the TRAPs of newlib, the C library of GCC and the eSDK.
//!
//! Operands are in r0 to r2. The result goes in r0, and `errno` or 0 in r3.

use std::io::ErrorKind;

use eshmem_contract::mailbox::Stream;
use eshmem_contract::memory::CLOCK_HZ;

use super::files::{Errno, Status};
use super::{Refusal, Relay};
use crate::memory::{self, Region, little_endian};
use crate::{ChipError, Ending, Error, PeState};

/// The longest path, with its NUL.
const MAX_PATH_BYTES: u32 = 1024;

/// The TRAP whose call is chosen by r3.
const SYSTEM_CALL_TRAP: u8 = 7;

#[derive(Clone, Copy)]
enum Call {
    Exit,
    Pass,
    Fail,
    Open,
    Close,
    Read,
    Write,
    Seek,
    Unlink,
    Link,
    StatusOfPath,
    StatusOfFile,
    TimeOfDay,
    Unknown,
}

impl Call {
    fn new(trap: u8, r3: u32) -> Option<Self> {
        Some(match (trap, r3) {
            (0, _) | (SYSTEM_CALL_TRAP, 5) => Self::Write,
            (1, _) | (SYSTEM_CALL_TRAP, 4) => Self::Read,
            (2, _) | (SYSTEM_CALL_TRAP, 2) => Self::Open,
            (3, _) | (SYSTEM_CALL_TRAP, 1) => Self::Exit,
            (4, _) => Self::Pass,
            (5, _) => Self::Fail,
            (6, _) | (SYSTEM_CALL_TRAP, 3) => Self::Close,
            (SYSTEM_CALL_TRAP, 6) => Self::Seek,
            (SYSTEM_CALL_TRAP, 7) => Self::Unlink,
            (SYSTEM_CALL_TRAP, 10) => Self::StatusOfFile,
            (SYSTEM_CALL_TRAP, 15) => Self::StatusOfPath,
            (SYSTEM_CALL_TRAP, 19) => Self::TimeOfDay,
            (SYSTEM_CALL_TRAP, 21) => Self::Link,
            (SYSTEM_CALL_TRAP, _) => Self::Unknown,
            _ => return None,
        })
    }
}

/// Why a call has no result.
enum Failure {
    /// The program is told, and goes on.
    Errno(Errno),
    Refused(Refusal),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<ChipError> for Failure {
    fn from(error: ChipError) -> Self {
        Self::Refused(error.into())
    }
}

impl Relay<'_> {
    pub(super) fn serve_newlib(&mut self, pe: usize, trap: u8) -> Result<(), Refusal> {
        let [r0, r1, r2, r3] = self.core(pe).operands()?;
        let unknown = || Refusal::Fault(format!("TRAP {trap}, which the host does not serve"));
        let (result, errno) =
            match self.call(pe, Call::new(trap, r3).ok_or_else(unknown)?, [r0, r1, r2]) {
                Ok(None) => return Ok(()),
                Ok(Some(result)) => (result, 0),
                Err(Failure::Errno(errno)) => (u32::MAX, errno as u32),
                Err(Failure::Refused(refusal)) => return Err(refusal),
            };
        let mut core = self.core(pe);
        core.set_register(0, result)?;
        core.set_register(3, errno)?;
        Ok(core.set_halted(false)?)
    }

    /// The call's result, unless the PE stays halted.
    fn call(
        &mut self,
        pe: usize,
        call: Call,
        [r0, r1, r2]: [u32; 3],
    ) -> Result<Option<u32>, Failure> {
        let exit = |relay: &mut Self, status| {
            relay.finish(pe, PeState::Exited(status));
            Ok(None)
        };
        Ok(Some(match call {
            Call::Exit => return exit(self, r0 as i32),
            Call::Pass => return exit(self, 0),
            Call::Fail => return exit(self, 1),
            Call::Read => return self.read(pe, r0, r1, r2),
            Call::Write => self.write(pe, r0, r1, r2)?,
            Call::Close => self.files.close(pe, r0)?,
            Call::Seek => self.files.seek(pe, r0, r1 as i32, r2)?,
            Call::Open => {
                let path = self.path(pe, r0)?;
                self.files.open(pe, &path, r1)?
            }
            Call::Unlink => {
                let path = self.path(pe, r0)?;
                self.files.unlink(&path)?
            }
            Call::Link => {
                let (old, new) = (self.path(pe, r0)?, self.path(pe, r1)?);
                self.files.link(&old, &new)?
            }
            Call::StatusOfFile => {
                let status = self.files.status_of_file(pe, r0)?;
                self.store_status(pe, r1, status)?
            }
            Call::StatusOfPath => {
                let path = self.path(pe, r0)?;
                self.store_status(pe, r1, self.files.status_of_path(&path)?)?
            }
            Call::TimeOfDay if r0 == 0 => 0,
            Call::TimeOfDay => self.store_time(pe, r0)?,
            Call::Unknown => return Err(Errno::NotImplemented.into()),
        }))
    }

    fn write(&mut self, pe: usize, file: u32, address: u32, length: u32) -> Result<u32, Failure> {
        let bytes = self.core(pe).read(address, length.into())?.ok_or(Errno::BadAddress)?;
        match file {
            1 => self.print(pe, Stream::Out, &bytes).map_err(Failure::Refused)?,
            2 => self.print(pe, Stream::Error, &bytes).map_err(Failure::Refused)?,
            _ => self.files.write(pe, file, &bytes)?,
        }
        Ok(length)
    }

    fn read(
        &mut self,
        pe: usize,
        file: u32,
        address: u32,
        length: u32,
    ) -> Result<Option<u32>, Failure> {
        if !memory::is_mapped(self.chip.mesh(), address, length.into()) {
            return Err(Errno::BadAddress.into());
        }
        let mut bytes = vec![0; length as usize];
        let count = match file {
            0 if pe != 0 => 0,
            0 => {
                // A prompt has to show before its answer is read, and a lone PE has no lines to mix.
                if self.pes.len() == 1 {
                    let shown = self.stdout.release_all();
                    shown.map_err(|error| Failure::Refused(Refusal::Host(Error::Output(error))))?;
                }
                match self.stdin.read(&mut bytes) {
                    Err(error) if error.kind() == ErrorKind::TimedOut => {
                        self.end_run(Ending::TimedOut);
                        return Ok(None);
                    }
                    count => count.map_err(Errno::from)?,
                }
            }
            _ => self.files.read(pe, file, &mut bytes)?,
        };
        self.store(pe, address, &bytes[..count])?;
        Ok(Some(count as u32))
    }

    fn path(&mut self, pe: usize, address: u32) -> Result<String, Failure> {
        let length = Region::of(address).end().saturating_sub(address).min(MAX_PATH_BYTES);
        let bytes = self.core(pe).read(address, length.into())?.ok_or(Errno::BadAddress)?;
        let path = std::ffi::CStr::from_bytes_until_nul(&bytes).map_err(|_| Errno::BadAddress)?;
        Ok(path.to_str().map_err(|_| Errno::Invalid)?.to_owned())
    }

    /// Fills `struct stat` up to `st_size`. What follows differs between versions of newlib.
    fn store_status(&mut self, pe: usize, address: u32, status: Status) -> Result<u32, Failure> {
        let links = 1;
        self.store(pe, address, &little_endian([0, status.mode, links, 0, status.size]))
    }

    /// Fills `struct timeval` with the chip's time since the run began.
    fn store_time(&mut self, pe: usize, address: u32) -> Result<u32, Failure> {
        let microseconds = self.cycles() / u64::from(CLOCK_HZ / 1_000_000);
        let (seconds, rest) =
            ((microseconds / 1_000_000) as u32, (microseconds % 1_000_000) as u32);
        let high_seconds = self.pes[pe].program.image.has_long_time.then_some(0);
        let words = [seconds].into_iter().chain(high_seconds).chain([rest]);
        self.store(pe, address, &little_endian(words))
    }

    /// Writes where the program asked, and gives the 0 of success.
    fn store(&mut self, pe: usize, address: u32, bytes: &[u8]) -> Result<u32, Failure> {
        if !memory::is_mapped(self.chip.mesh(), address, bytes.len() as u64) {
            return Err(Errno::BadAddress.into());
        }
        self.core(pe).write(address, bytes)?;
        Ok(0)
    }
}
