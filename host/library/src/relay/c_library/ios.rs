//! The flags and the state of a C++ stream, as `<ios>` has them.

use std::mem::offset_of;

use eshmem_contract::c_library::StreamFormat;

use super::{Caller, Failure};

pub const DECIMAL: u32 = 1 << 0;
pub const OCTAL: u32 = 1 << 1;
pub const HEXADECIMAL: u32 = 1 << 2;
pub const LEFT: u32 = 1 << 3;
pub const RIGHT: u32 = 1 << 4;
pub const INTERNAL: u32 = 1 << 5;
pub const FIXED: u32 = 1 << 6;
pub const SCIENTIFIC: u32 = 1 << 7;
pub const BOOL_AS_WORD: u32 = 1 << 8;
pub const SHOW_BASE: u32 = 1 << 9;
pub const SHOW_POINT: u32 = 1 << 10;
pub const SHOW_PLUS: u32 = 1 << 11;
pub const SKIP_SPACES: u32 = 1 << 12;
pub const UPPER_CASE: u32 = 1 << 14;

pub const BAD: u8 = 1;
pub const AT_END: u8 = 2;
pub const FAILED: u8 = 4;

impl Caller<'_, '_> {
    pub(super) fn stream_format(&mut self, at: u32) -> Result<StreamFormat, Failure> {
        let bytes = self.load(at, size_of::<StreamFormat>() as u32)?;
        let [flags, width, precision, last] = bytemuck::pod_read_unaligned::<[i32; 4]>(&bytes);
        let [state, fill, file, _] = last.to_le_bytes();
        Ok(StreamFormat { flags: flags as u32, width, precision, state, fill, file })
    }

    pub(super) fn set_stream_state(&mut self, at: u32, state: u8) -> Result<(), Failure> {
        self.store(at + offset_of!(StreamFormat, state) as u32, &[state])
    }
}
