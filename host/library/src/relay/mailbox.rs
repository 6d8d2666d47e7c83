//! Serves the requests of programs built by eshmem.

use std::sync::Arc;

use eshmem_contract::c_library::Call;
use eshmem_contract::float::{Float, PART_BYTES};
use eshmem_contract::mailbox::{Kind, PRINT_SLICE, PRINT_VALUE, Request, Stream};
use eshmem_contract::piece::Piece;
use eshmem_contract::shortage::Heap;
use eshmem_isa::Special;

use super::{Refusal, Relay};
use crate::format::{self, Counts, Value};
use crate::memory::is_mapped;
use crate::program::Image;
use crate::{Ending, Error, PeState};

/// How much of a panic's message is kept.
const MAX_PANIC_BYTES: usize = 64 << 10;

impl Relay<'_> {
    pub(super) fn serve_mailbox(&mut self, pe: usize) -> Result<(), Refusal> {
        let [code, r1, r2, r3] = self.core(pe).operands()?;
        if let Some(call) = Call::from_number(code) {
            return self.serve_c_library(pe, call, [r1, r2, r3]);
        }
        let image = Arc::clone(&self.pes[pe].program.image);
        // No request has the number 0, so a board can tell that the next one is new.
        let mut answer = 0;
        match Request::from_number(code) {
            Some(Request::Exit) => self.finish(pe, PeState::Exited(r1 as i32)),
            Some(Request::GlobalExit) => {
                self.end_run(Ending::GlobalExit { pe, status: r1 as i32 });
                self.finish(pe, PeState::Exited(r1 as i32));
                return Ok(());
            }
            Some(Request::Panic) => {
                // A panic is worth reporting even when its file's name is out of reach.
                let file = self.core(pe).read(r1, r2.into())?.unwrap_or_else(|| b"?".into());
                let file = String::from_utf8_lossy(&file).into();
                let message = String::from_utf8_lossy(&self.pes[pe].panic_message).into();
                let pc = self.core(pe).special(Special::PC)?.wrapping_sub(2);
                self.pes[pe].backtrace = self.backtrace(pe, pc, 0);
                let (file, line) = Self::blame(&self.pes[pe].backtrace, file, r3);
                self.end_run(Ending::Panic { pe });
                self.finish(pe, PeState::Panicked { file, line, message });
                return Ok(());
            }
            Some(Request::Write) => {
                let stream = Stream::from_number(r1).ok_or_else(|| bad("names no stream"))?;
                let text = self.operand_bytes(pe, r2, r3.into())?;
                self.print(pe, stream, &text)?;
            }
            Some(Request::PrintText) => self.print_piece(pe, piece(&image, r1)?, &[])?,
            Some(Request::SetCounts) => self.pes[pe].counts = Counts { width: r1, precision: r2 },
            Some(Request::FormatFloat) => answer = self.format_float(pe, r1, r2, r3 as usize)?,
            Some(Request::NoRoom) => {
                let heap = Heap::from_number(r1).ok_or_else(|| bad("names no heap"))?;
                self.note_shortage(pe, heap, r2, r3)?;
            }
            Some(Request::ReturnsNull) => self.explain_shortage(true)?,
            Some(Request::BlockInDram) => self.note_block_in_dram(pe, r1)?,
            None => {
                let text = self.format(pe, [code, r1, r2, r3])?;
                self.print_piece(pe, piece(&image, r1)?, &text)?;
            }
        }
        self.core(pe).set_register(0, answer)?;
        Ok(self.core(pe).set_halted(false)?)
    }

    /// The text for the placeholder of a print with a value or a slice.
    fn format(&mut self, pe: usize, [code, r1, r2, r3]: [u32; 4]) -> Result<Vec<u8>, Refusal> {
        let kind = |base| Kind::from_number(code.wrapping_sub(base));
        let image = Arc::clone(&self.pes[pe].program.image);
        let counts = std::mem::take(&mut self.pes[pe].counts);
        let text = match (kind(PRINT_VALUE), kind(PRINT_SLICE)) {
            (Some(kind), _) => {
                let bytes = match format::size_of_kind(kind) {
                    None => self.operand_bytes(pe, r2, r3.into())?,
                    Some(size @ 9..) => self.operand_bytes(pe, r2, size as u64)?,
                    Some(size) => {
                        (u64::from(r3) << 32 | u64::from(r2)).to_le_bytes()[..size].into()
                    }
                };
                format::value(piece(&image, r1)?.placeholder, counts, Value::new(kind, &bytes))
            }
            (_, Some(kind)) if let Some(size) = format::size_of_kind(kind) => {
                let bytes = self.operand_bytes(pe, r2, u64::from(r3) * size as u64)?;
                let values = bytes.chunks(size).map(|bytes| Value::new(kind, bytes));
                format::slice(piece(&image, r1)?.placeholder, counts, values)
            }
            _ => return Err(bad(&format!("has the unknown number {code:#x}"))),
        };
        text.map_err(|problem| Refusal::Fault(problem.to_string()))
    }

    /// Puts the next part of a float's text at `part`, after `skipped` bytes.
    fn format_float(
        &mut self,
        pe: usize,
        float: u32,
        part: u32,
        skipped: usize,
    ) -> Result<u32, Refusal> {
        let float = self.operand_bytes(pe, float, size_of::<Float>() as u64)?;
        let text = format::float(&float).ok_or_else(|| bad("describes no float"))?;
        let rest = text.get(skipped..).unwrap_or_default();
        let length = rest.floor_char_boundary(PART_BYTES);
        if !is_mapped(self.mesh(), part, PART_BYTES as u64) {
            return Err(bad(&format!("offers room at {part:#x}, outside memory")));
        }
        self.core(pe).write(part, &rest.as_bytes()[..length])?;
        Ok(2 * length as u32 + u32::from(length < rest.len()))
    }

    fn operand_bytes(&mut self, pe: usize, address: u32, length: u64) -> Result<Vec<u8>, Refusal> {
        let missing = || bad(&format!("names {length} bytes at {address:#x}, outside memory"));
        self.core(pe).read(address, length)?.ok_or_else(missing)
    }

    fn print_piece(&mut self, pe: usize, piece: Piece, value: &[u8]) -> Result<(), Refusal> {
        self.print(
            pe,
            piece.stream,
            &[piece.before.as_bytes(), value, piece.after.as_bytes()].concat(),
        )
    }

    pub(super) fn print(&mut self, pe: usize, stream: Stream, text: &[u8]) -> Result<(), Refusal> {
        let written = match stream {
            Stream::Out => self.stdout.write(pe, text),
            Stream::Error => self.stderr.write(pe, text),
            Stream::Panic => {
                let message = &mut self.pes[pe].panic_message;
                message.extend(text.iter().take(MAX_PANIC_BYTES - message.len()));
                Ok(())
            }
        };
        written.map_err(|error| Refusal::Host(Error::Output(error)))
    }
}

fn piece(image: &Image, offset: u32) -> Result<Piece<'_>, Refusal> {
    let pieces = image.runtime.as_ref().map(|runtime| &image.file[runtime.pieces.clone()]);
    let piece = pieces.and_then(|pieces| Piece::decode(pieces.get(offset as usize..)?));
    piece.ok_or_else(|| bad("names text that is not in the ELF file"))
}

fn bad(problem: &str) -> Refusal {
    Refusal::Fault(format!("its request to the host {problem}"))
}
