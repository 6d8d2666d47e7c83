//! What a debugging build adds to an ELF file, so that stock GDB can follow it.
//!
//! GDB knows no Epiphany, but the program was RV32 first and has RV32's DWARF. So GDB gets a *view*:
//! the RV32 code at addresses that the chip leaves unused, and the data where it really is. The
//! unloaded section [`SECTION`] holds [`VERSION`] as a little-endian word, and then a [`View`] in
//! postcard's format.

use serde::{Deserialize, Serialize};

use crate::DecodeError;

/// The name of the section.
pub const SECTION: &str = ".eshmem.debug";

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// The view's code starts here, between SRAM and the registers.
pub const CODE_START: u32 = 0x1_0000;

/// The view's unwinding tables follow no real frames. In them `gp` points at a list with one of
/// these for each open call, innermost first, which the debugger makes from the emulator's record.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct UnwindRecord {
    /// The stack pointer when the function was entered.
    pub frame_address: u32,
    /// Where its caller goes on, in the view.
    pub return_address: u32,
    /// The caller's `sp`.
    pub stack_pointer: u32,
    /// The caller's `s0`.
    pub frame_pointer: u32,
}

/// A program as GDB sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    /// The RV32 ELF file for GDB.
    pub symbols: Vec<u8>,
    /// By rising address.
    pub functions: Vec<Function>,
}

/// A function on the chip and in the view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// By rising address, from its entry on.
    pub rows: Vec<Row>,
    /// The bytes of its frame on the chip, or the least if the frame can grow.
    pub frame_size: u32,
    /// Whether its frame can grow.
    pub is_dynamic: bool,
    /// How far above the low end of those bytes RV32's frame pointer would point.
    pub frame_pointer: u32,
}

/// The code from an address up to the next row's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// On the chip.
    pub address: u32,
    /// In the view.
    pub shown: u32,
    /// Why a step ends here, if it does.
    pub stop: Option<Stop>,
}

/// A place at which the code on the chip is in step with the view's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// A function's first instruction.
    Entry,
    /// A line starts, and every variable holds what the source says.
    Statement,
    /// A call has returned, and its result is in the registers.
    Return,
}

impl View {
    /// The section's bytes.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, VERSION.to_le_bytes().to_vec()).expect("a vector has room")
    }

    /// Reads the section's bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (version, rest) = bytes.split_first_chunk().ok_or(DecodeError::Damaged)?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(DecodeError::TooNew(version));
        }
        let view: Self = postcard::from_bytes(rest).map_err(|_| DecodeError::Damaged)?;
        let has_rows = |function: &Function| !function.rows.is_empty();
        let is_whole = !view.functions.is_empty() && view.functions.iter().all(has_rows);
        if is_whole { Ok(view) } else { Err(DecodeError::Damaged) }
    }
}
