//! Serves the C library of programs built by eshmem.

mod arguments;
mod float;
mod input;
mod ios;
mod istream;
mod number;
mod ostream;
mod print;
mod scan;
mod streams;

use std::collections::HashMap;

use eshmem_contract::c_library::{Call, Number, OUT_OF_RANGE};

use super::files::Errno;
use super::{Refusal, Relay};
use crate::ChipError;
use crate::memory::{self, Region};

/// How much of a text is read at a time, in search of its end.
const TEXT_STEP: u32 = 32;

/// What the host keeps for a run's C libraries.
#[derive(Default)]
pub(super) struct State {
    /// By PE and file.
    streams: HashMap<(usize, u32), streams::Stream>,
    /// By PE, for those that can allocate.
    unallocated: HashMap<usize, scan::Unallocated>,
    pub environment: HashMap<Vec<u8>, Vec<u8>>,
}

/// Why a call has no answer.
enum Failure {
    /// The program is told, and goes on.
    Errno(Errno),
    Refused(Refusal),
    /// The run's time ended during a read. The PE stays halted.
    TimedOut,
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<ChipError> for Failure {
    fn from(error: ChipError) -> Self {
        Self::Refused(error.into())
    }
}

fn fault(cause: impl Into<String>) -> Failure {
    Refusal::Fault(cause.into()).into()
}

/// One PE's call in progress.
struct Caller<'r, 'a> {
    relay: &'r mut Relay<'a>,
    pe: usize,
}

impl Relay<'_> {
    pub(super) fn serve_c_library(
        &mut self,
        pe: usize,
        call: Call,
        operands: [u32; 3],
    ) -> Result<(), Refusal> {
        let answer = match (Caller { relay: self, pe }).call(call, operands) {
            Ok(answer) => answer,
            Err(Failure::Errno(errno)) => (errno as u32).wrapping_neg(),
            Err(Failure::Refused(refusal)) => return Err(refusal),
            Err(Failure::TimedOut) => {
                self.end_run(crate::Ending::TimedOut);
                return Ok(());
            }
        };
        let mut core = self.core(pe);
        core.set_register(0, answer)?;
        Ok(core.set_halted(false)?)
    }
}

impl Caller<'_, '_> {
    fn call(&mut self, call: Call, [first, second, third]: [u32; 3]) -> Result<u32, Failure> {
        match call {
            Call::Print | Call::Format => {
                let printed = self.print(call, first, second, third);
                self.with_errno(printed)
            }
            Call::Scan => {
                let scanned = self.scan_file(first, second, third);
                self.with_errno(scanned)
            }
            Call::ScanText => self.scan_text(first, second, third),
            Call::Allocated => self.allocated(first),
            Call::Insert => self.insert(first, second, third),
            Call::InsertPart => self.insert_part(first, second, third),
            Call::Extract => self.extract(first, second, third),
            Call::PutLine => {
                let text = self.text(second)?;
                self.write(first, &[&text[..], b"\n"].concat())
            }
            Call::Write => {
                let bytes = self.load(second, third)?;
                self.write(first, &bytes)
            }
            Call::Read => {
                let bytes = self.read(first, third as usize, None)?;
                self.store(second, &bytes).map(|()| bytes.len() as u32)
            }
            Call::ReadLine => {
                let line = self.read(first, third.saturating_sub(1) as usize, Some(b'\n'))?;
                if line.is_empty() && third > 1 {
                    return Ok(0);
                }
                self.store_text(second, &line).map(|()| 1)
            }
            Call::Unread => {
                self.stream(first)?.unread(&[second as u8]);
                Ok(second & 0xFF)
            }
            Call::Open => self.open(first, second),
            Call::Close => self.close(first),
            Call::Remove => {
                let path = self.path(first)?;
                Ok(self.relay.files.unlink(&path)?)
            }
            Call::Seek => self.seek(first, second as i32, third),
            Call::Tell => self.tell(first),
            Call::Flags => Ok(self.stream(first)?.flags(second != 0)),
            Call::Environment => {
                let name = self.text(first)?;
                let value = self.relay.c_library.environment.get(&name).cloned();
                let value = value.ok_or(Errno::NotFound)?;
                if second != 0 {
                    self.store_text(second, &value)?;
                }
                Ok(value.len() as u32)
            }
            Call::Parse => {
                let kind = Number::from_number(third & 0xFF).ok_or(Errno::Invalid)?;
                let base = third >> 8;
                if base == 1 || base > 36 {
                    self.set_errno(Errno::Invalid)?;
                }
                // Or a loop over the numbers of a long text would read all of it for each.
                let text = self.text_until(first, number::ends_in)?;
                let parsed = number::parse(&text, kind, base);
                self.store(second, &parsed.bits.to_le_bytes())?;
                Ok(parsed.length as u32 | if parsed.is_out_of_range { OUT_OF_RANGE } else { 0 })
            }
        }
    }

    /// Serves [`Call::Print`] or [`Call::Format`].
    fn print(&mut self, call: Call, to: u32, format: u32, first: u32) -> Result<u32, Failure> {
        let mut text = Vec::new();
        let formatted = self.format(format, first, &mut text);
        if call == Call::Print {
            self.write(to, &text)?;
        } else if let Some(room) = self.word(to.wrapping_add(4))?.checked_sub(1) {
            let buffer = self.word(to)?;
            self.store_text(buffer, &text[..text.len().min(room as usize)])?;
        }
        formatted.map(|()| text.len() as u32)
    }

    /// Turns a failure into -1 and `errno`. Doing that here spares every program the code for it.
    fn with_errno(&mut self, answer: Result<u32, Failure>) -> Result<u32, Failure> {
        match answer {
            Err(Failure::Errno(errno)) => self.set_errno(errno).map(|()| u32::MAX),
            answer => answer,
        }
    }

    /// A program that never reads `errno` has none.
    fn set_errno(&mut self, errno: Errno) -> Result<(), Failure> {
        let program = self.relay.program(self.pe).clone();
        let symbols = program.symbols();
        let variable = symbols.iter().find(|symbol| symbol.name == "errno" && symbol.size == 4);
        variable.map_or(Ok(()), |it| self.store(it.address, &(errno as u32).to_le_bytes()))
    }

    fn load(&mut self, address: u32, length: u32) -> Result<Vec<u8>, Failure> {
        let bytes = self.relay.core(self.pe).read(address, length.into())?;
        bytes.ok_or_else(|| outside_memory(address))
    }

    fn word(&mut self, address: u32) -> Result<u32, Failure> {
        Ok(self.load(address, 4)?.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
    }

    fn text(&mut self, address: u32) -> Result<Vec<u8>, Failure> {
        self.text_until(address, |_| false)
    }

    /// The bytes before a NUL, which need not come within the first `most`.
    fn text_up_to(&mut self, address: u32, most: usize) -> Result<Vec<u8>, Failure> {
        let mut text = self.text_until(address, |start| start.len() >= most)?;
        text.truncate(most);
        Ok(text)
    }

    /// The bytes before a NUL, or a start of them that `is_enough`.
    fn text_until(
        &mut self,
        address: u32,
        is_enough: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<u8>, Failure> {
        if address == 0 {
            return Err(fault("it gave the C library a null pointer for a string"));
        }
        let mut text = Vec::new();
        while !is_enough(&text) {
            let next = address.wrapping_add(text.len() as u32);
            let room = Region::of(next).end().saturating_sub(next);
            let bytes = self.load(next, room.clamp(1, TEXT_STEP.max(text.len() as u32)))?;
            text.extend(bytes.iter().take_while(|&&byte| byte != 0));
            if bytes.contains(&0) {
                break;
            }
        }
        Ok(text)
    }

    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), Failure> {
        let is_mapped = memory::is_mapped(self.relay.chip.mesh(), address, bytes.len() as u64);
        if !bytes.is_empty() && (address == 0 || !is_mapped) {
            return Err(outside_memory(address));
        }
        Ok(self.relay.core(self.pe).write(address, bytes)?)
    }

    fn store_text(&mut self, address: u32, text: &[u8]) -> Result<(), Failure> {
        self.store(address, &[text, b"\0"].concat())
    }
}

fn outside_memory(address: u32) -> Failure {
    fault(format!("it gave the C library a pointer, {address:#x}, to memory that is not there"))
}

/// Takes `wanted` off `text`, if it comes first.
fn skip(text: &mut &[u8], wanted: u8) -> bool {
    text.strip_prefix(&[wanted]).map(|rest| *text = rest).is_some()
}

fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|&&byte| wanted(byte)).count());
    *text = rest;
    taken
}

/// C's `isspace`.
fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}
