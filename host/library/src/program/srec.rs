//! Motorola S-records, from which the eSDK's hosts load kernels.
//!
//! They hold nothing but bytes and addresses, and a host needs more of a program built by eshmem,
//! such as the text of its prints. So such a program's ELF file goes along, in header records that
//! other readers pass over.

use std::io::{self, Write};

use super::{Image, Program, elf};
use crate::ProgramError;

/// The first header record, if those after it hold an ELF file.
const ELF_FOLLOWS: &[u8] = b"eshmem ELF 1";

const DATA_BYTES_A_RECORD: usize = 16;
const HEADER_BYTES_A_RECORD: usize = 240;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// The text of `file`, if it is S-records.
pub(super) fn text(file: &[u8]) -> Option<&[u8]> {
    let text = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
    matches!(text, [b'S', b'0'..=b'3', digit, ..] if digit.is_ascii_hexdigit()).then_some(text)
}

pub(super) fn read(text: &[u8]) -> Result<Image, ProgramError> {
    let (mut headers, mut runs) = (Vec::new(), Vec::<(u32, Vec<u8>)>::new());
    let mut has_ended = false;
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).zip(1..);
    for (line, number) in lines.filter(|(line, _)| !line.is_empty()) {
        let damaged = || ProgramError::Damaged(format!("line {number} is not a whole S-record"));
        let (kind, address, data) = parse(line).ok_or_else(damaged)?;
        has_ended = kind >= 7;
        match (kind, runs.last_mut()) {
            (0, _) => headers.push(data),
            (1..=3, Some((start, run))) if start.checked_add(run.len() as u32) == Some(address) => {
                run.extend(data);
            }
            (1..=3, _) => runs.push((address, data)),
            _ => {}
        }
    }
    let files = headers.iter().filter(|header| *header == ELF_FOLLOWS).count();
    match &headers[..] {
        _ if !has_ended => Err(ProgramError::Damaged("its last record is missing".to_owned())),
        _ if files == 0 => elf::without_names(runs),
        [first, file @ ..] if first == ELF_FOLLOWS && files == 1 => elf::read(file.concat()),
        _ => Err(ProgramError::Joined),
    }
}

/// A record's kind, address and data.
fn parse(line: &[u8]) -> Option<(u8, u32, Vec<u8>)> {
    let [b'S', kind @ b'0'..=b'9', digits @ ..] = line else { return None };
    let (kind, bytes) = (kind - b'0', hex::decode(digits).ok()?);
    let [count, fields @ .., _] = &bytes[..] else { return None };
    let (address, data) = fields.split_at_checked(address_bytes(kind))?;
    let address = address.iter().fold(0, |address, &byte| address << 8 | u32::from(byte));
    let is_whole = usize::from(*count) == fields.len() + 1 && checksum(&bytes) == 0;
    is_whole.then(|| (kind, address, data.to_vec()))
}

fn address_bytes(kind: u8) -> usize {
    match kind {
        3 | 7 => 4,
        2 | 6 | 8 => 3,
        _ => 2,
    }
}

fn checksum(bytes: &[u8]) -> u8 {
    !bytes.iter().fold(0, |sum: u8, &byte| sum.wrapping_add(byte))
}

fn write_record(out: &mut dyn Write, kind: u8, address: u32, data: &[u8]) -> io::Result<()> {
    let address = &address.to_be_bytes()[4 - address_bytes(kind)..];
    let bytes = [&[(address.len() + data.len() + 1) as u8], address, data].concat();
    write!(out, "S{kind}{}{:02X}\r\n", hex::encode_upper(&bytes), checksum(&bytes))
}

impl Program {
    /// Writes it as S-records, with 32-bit addresses.
    #[doc(hidden)]
    pub fn write_srec(&self, out: &mut dyn Write) -> io::Result<()> {
        let Image { file, segments, runtime, .. } = &*self.image;
        if runtime.is_some() {
            let mut headers = [ELF_FOLLOWS].into_iter().chain(file.chunks(HEADER_BYTES_A_RECORD));
            headers.try_for_each(|header| write_record(out, 0, 0, header))?;
        } else {
            write_record(out, 0, 0, &[])?;
        }
        for segment in segments {
            let pieces = file[segment.bytes.clone()].chunks(DATA_BYTES_A_RECORD);
            let mut records = pieces.zip((segment.address..).step_by(DATA_BYTES_A_RECORD));
            records.try_for_each(|(data, address)| write_record(out, 3, address, data))?;
        }
        write_record(out, 7, 0, &[])
    }
}
