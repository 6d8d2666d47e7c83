//! The text of prints, which stays in the ELF file and never reaches a core.
//!
//! The print macros cut a format string into pieces with at most one placeholder each. A PE
//! sends a piece's offset in [`SECTION`] and the raw value, and the host formats it.

use crate::mailbox::Stream;

/// The unloaded section, linked at address 0, that holds the encoded pieces.
pub const SECTION: &str = ".eshmem.pieces";

/// What an encoded piece takes beside its texts.
pub const FRAME_BYTES: usize = 13;

/// Part of a format string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    /// Where it is printed.
    pub stream: Stream,
    /// Plain text before the placeholder.
    pub before: &'a str,
    /// Empty, or a colon and a Rust [`Spec`](crate::spec::Spec) (`:>8.3`), or one printf
    /// conversion with no length modifier and no `*` (`%-5d`), whose size is the value's own.
    pub placeholder: &'a str,
    /// Plain text after the placeholder.
    pub after: &'a str,
}

impl<'a> Piece<'a> {
    /// The stream's number, then each of the three texts behind its 32-bit length.
    pub fn encode(self) -> impl Iterator<Item = u8> + 'a {
        let texts = [self.before, self.placeholder, self.after].into_iter();
        let counted =
            |text: &'a str| (text.len() as u32).to_le_bytes().into_iter().chain(text.bytes());
        [self.stream as u8].into_iter().chain(texts.flat_map(counted))
    }

    /// The encoding of a piece that is only `text`, for a constant. `N` is [`FRAME_BYTES`] more
    /// than its length.
    pub const fn encode_text<const N: usize>(stream: Stream, text: &str) -> [u8; N] {
        let mut bytes = [0; N];
        bytes[0] = stream as u8;
        let (length, rest) = bytes.split_at_mut(1).1.split_at_mut(4);
        length.copy_from_slice(&(text.len() as u32).to_le_bytes());
        rest.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        bytes
    }

    /// The piece at the start of `bytes`, unless it is damaged.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (&stream, mut rest) = bytes.split_first()?;
        let mut text = || {
            let (length, tail) = rest.split_first_chunk()?;
            let (text, tail) = tail.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            rest = tail;
            str::from_utf8(text).ok()
        };
        let stream = Stream::from_number(stream.into())?;
        Some(Self { stream, before: text()?, placeholder: text()?, after: text()? })
    }
}
