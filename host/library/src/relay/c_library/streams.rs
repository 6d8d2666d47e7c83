//! The state behind each `FILE *`.

use std::collections::VecDeque;
use std::io::ErrorKind;

use eshmem_contract::c_library::{END_OF_FILE, FAILED};
use eshmem_contract::mailbox;

use super::{Caller, Failure, fault};
use crate::Error;
use crate::relay::Refusal;
use crate::relay::files::{
    APPEND, CREATE, EXCLUSIVE, Errno, READ_ONLY, READ_WRITE, TRUNCATE, WRITE_ONLY,
};

const STDIN: u32 = 1;
const STDOUT: u32 = 2;
const STDERR: u32 = 3;
const FROM_HERE: u32 = 1;

#[derive(Default)]
pub struct Stream {
    /// Taken from the file, and not yet given to the program.
    ahead: VecDeque<u8>,
    flags: u32,
}

impl Stream {
    pub(super) fn unread(&mut self, bytes: &[u8]) {
        for &byte in bytes.iter().rev() {
            self.ahead.push_front(byte);
            self.flags &= !END_OF_FILE;
        }
    }

    pub(super) fn flags(&mut self, clears: bool) -> u32 {
        if clears { std::mem::take(&mut self.flags) } else { self.flags }
    }
}

impl Caller<'_, '_> {
    pub(super) fn stream(&mut self, file: u32) -> Result<&mut Stream, Failure> {
        let (streams, key) = (&mut self.relay.c_library.streams, (self.pe, file));
        if (STDIN..=STDERR).contains(&file) {
            return Ok(streams.entry(key).or_default());
        }
        streams.get_mut(&key).ok_or_else(|| {
            fault(match file {
                0 => {
                    "it used a null FILE pointer: fopen works only in the folder that --files names"
                }
                _ => "it used a FILE pointer that is not open",
            })
        })
    }

    pub(super) fn path(&mut self, address: u32) -> Result<String, Failure> {
        Ok(String::from_utf8(self.text(address)?).map_err(|_| Errno::Invalid)?)
    }

    pub(super) fn open(&mut self, path: u32, mode: u32) -> Result<u32, Failure> {
        let (path, mode) = (self.path(path)?, self.text(mode)?);
        let (access, options) = match mode.first() {
            Some(b'r') => (READ_ONLY, 0),
            Some(b'w') if mode.contains(&b'x') => (WRITE_ONLY, CREATE | EXCLUSIVE),
            Some(b'w') => (WRITE_ONLY, CREATE | TRUNCATE),
            Some(b'a') => (WRITE_ONLY, CREATE | APPEND),
            _ => return Err(Errno::Invalid.into()),
        };
        let access = if mode.contains(&b'+') { READ_WRITE } else { access };
        let file = self.relay.files.open(self.pe, &path, access | options)? + 1;
        self.relay.c_library.streams.insert((self.pe, file), Stream::default());
        Ok(file)
    }

    pub(super) fn close(&mut self, file: u32) -> Result<u32, Failure> {
        self.stream(file)?;
        self.relay.c_library.streams.remove(&(self.pe, file));
        Ok(self.relay.files.close(self.pe, file - 1)?)
    }

    pub(super) fn tell(&mut self, file: u32) -> Result<u32, Failure> {
        let ahead = self.stream(file)?.ahead.len() as u32;
        Ok(self.relay.files.seek(self.pe, file - 1, 0, FROM_HERE)?.saturating_sub(ahead))
    }

    pub(super) fn seek(&mut self, file: u32, offset: i32, whence: u32) -> Result<u32, Failure> {
        let ahead = if whence == FROM_HERE { self.stream(file)?.ahead.len() } else { 0 };
        let offset = offset.saturating_sub(ahead as i32);
        let position = self.relay.files.seek(self.pe, file.wrapping_sub(1), offset, whence)?;
        let stream = self.stream(file)?;
        stream.ahead.clear();
        stream.flags &= !END_OF_FILE;
        Ok(position)
    }

    pub(super) fn write(&mut self, file: u32, bytes: &[u8]) -> Result<u32, Failure> {
        match file {
            STDOUT => self.relay.print(self.pe, mailbox::Stream::Out, bytes)?,
            STDERR => self.relay.print(self.pe, mailbox::Stream::Error, bytes)?,
            _ => {
                if !self.stream(file)?.ahead.is_empty() {
                    self.seek(file, 0, FROM_HERE)?;
                }
                let written = self.relay.files.write(self.pe, file - 1, bytes);
                self.noting_failure(file, written)?;
            }
        }
        Ok(bytes.len() as u32)
    }

    /// Reads `most` bytes, or up to the end of the file, or up to and including `last`.
    pub(super) fn read(
        &mut self,
        file: u32,
        most: usize,
        last: Option<u8>,
    ) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while bytes.len() < most && (last.is_none() || bytes.last() != last.as_ref()) {
            if let Some(byte) = self.stream(file)?.ahead.pop_front() {
                bytes.push(byte);
            } else if !self.read_ahead(file)? {
                self.stream(file)?.flags |= END_OF_FILE;
                break;
            }
        }
        Ok(bytes)
    }

    /// Whether the file had more.
    fn read_ahead(&mut self, file: u32) -> Result<bool, Failure> {
        let mut buffer = [0; 4096];
        let count = match file {
            STDIN if self.pe != 0 => Ok(0),
            STDIN => {
                // A prompt has to show before its answer is read.
                let shown = self.relay.stdout.release(0).and_then(|()| self.relay.stdout.flush());
                shown.map_err(|error| Refusal::Host(Error::Output(error)))?;
                match self.relay.stdin.read(&mut buffer) {
                    Err(error) if error.kind() == ErrorKind::TimedOut => {
                        return Err(Failure::TimedOut);
                    }
                    count => count.map_err(Errno::from),
                }
            }
            _ => self.relay.files.read(self.pe, file - 1, &mut buffer),
        };
        let count = self.noting_failure(file, count)?;
        self.stream(file)?.ahead.extend(&buffer[..count]);
        Ok(count > 0)
    }

    fn noting_failure<T>(&mut self, file: u32, result: Result<T, Errno>) -> Result<T, Failure> {
        if result.is_err() {
            self.stream(file)?.flags |= FAILED;
        }
        Ok(result?)
    }
}
