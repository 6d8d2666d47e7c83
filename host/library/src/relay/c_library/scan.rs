//! Walks a `scanf` format and its arguments.

use std::collections::VecDeque;

use eshmem_contract::c_library::Number;

use super::arguments::{Length, Positions, WIDE_SIZE, count, named_position};
use super::input::Input;
use super::{Caller, Failure, fault, is_space, number, skip, take_while};
use crate::relay::files::Errno;

const EOF: u32 = u32::MAX;

/// The texts of `%m` conversions that wait for their blocks, each with the address of its pointer.
pub type Unallocated = VecDeque<(u32, Vec<u8>)>;

/// What follows a `%`.
struct Conversion {
    /// That of its argument, if it stores anything.
    position: Option<u32>,
    width: Option<usize>,
    allocates: bool,
    length: Length,
    letter: u8,
}

/// How a directive went.
enum Scanned {
    /// With the bytes to store.
    Matched(Vec<u8>),
    Mismatched,
    /// There was no input for it.
    Ended,
}

impl Caller<'_, '_> {
    pub(super) fn scan_text(&mut self, text: u32, format: u32, first: u32) -> Result<u32, Failure> {
        let mut input = Input::from_text(self.text(text)?);
        self.scan(&mut input, format, first)
    }

    pub(super) fn scan_file(&mut self, file: u32, format: u32, first: u32) -> Result<u32, Failure> {
        let mut input = Input::from_file(file);
        let count = self.scan(&mut input, format, first);
        self.stream(file)?.unread(input.unused());
        count
    }

    /// Puts the first waiting text into `block`, and gives the size of the next. See `Call::Allocated`.
    pub(super) fn allocated(&mut self, block: u32) -> Result<u32, Failure> {
        let waiting = self.relay.c_library.unallocated.entry(self.pe).or_default();
        let filled = if block == 0 { None } else { waiting.pop_front() };
        let next_size = waiting.front().map_or(0, |(_, text)| text.len() as u32);
        if let Some((pointer, text)) = filled {
            self.store(block, &text)?;
            self.store(pointer, &block.to_le_bytes())?;
        }
        Ok(next_size)
    }

    fn scan(&mut self, input: &mut Input, format: u32, first: u32) -> Result<u32, Failure> {
        let format = self.text(format)?;
        let (mut format, mut positions, mut stored) = (&format[..], Positions::default(), 0);
        // A PE that ran out of memory has left some.
        self.relay.c_library.unallocated.get_mut(&self.pe).map(VecDeque::clear);
        while let Some(&letter) = format.split_off_first() {
            let conversion = match letter {
                _ if is_space(letter) => {
                    self.skip_spaces(input)?;
                    continue;
                }
                b'%' => Some(Conversion::take(&mut format, &mut positions)?),
                _ => None,
            };
            let scanned = match &conversion {
                Some(conversion) => self.convert_input(input, conversion, &mut format)?,
                None => self.expect(input, letter)?,
            };
            let bytes = match scanned {
                Scanned::Matched(bytes) => bytes,
                Scanned::Ended if stored == 0 => return Ok(EOF),
                Scanned::Ended | Scanned::Mismatched => break,
            };
            if let Some(Conversion { position: Some(position), allocates, letter, .. }) = conversion
            {
                // Every argument is a pointer.
                let place = self.word(first.wrapping_add((position - 1).wrapping_mul(4)))?;
                if allocates { self.await_block(place, bytes) } else { self.store(place, &bytes) }?;
                stored += u32::from(letter != b'n');
            }
        }
        Ok(stored)
    }

    fn await_block(&mut self, pointer: u32, text: Vec<u8>) -> Result<(), Failure> {
        let waiting = self.relay.c_library.unallocated.get_mut(&self.pe).ok_or_else(|| {
            fault(
                "it scanned with `%m`, and was linked without the code for that, which a C program \
                 gets only if one of its string constants has such a conversion",
            )
        })?;
        waiting.push_back((pointer, text));
        Ok(())
    }

    fn expect(&mut self, input: &mut Input, wanted: u8) -> Result<Scanned, Failure> {
        Ok(match self.peek(input)? {
            None => Scanned::Ended,
            Some(byte) if byte == wanted => Scanned::Matched(self.take(input, 1, |_| true)?),
            Some(_) => Scanned::Mismatched,
        })
    }

    /// Reads one conversion's input. The members of a set are still in `format`.
    fn convert_input(
        &mut self,
        input: &mut Input,
        conversion: &Conversion,
        format: &mut &[u8],
    ) -> Result<Scanned, Failure> {
        let &Conversion { width, length, letter, .. } = conversion;
        if letter == b'n' {
            let used = (input.used() as u64).to_le_bytes();
            return Ok(Scanned::Matched(used[..length.integer_size()].into()));
        }
        if !b"c[".contains(&letter) {
            self.skip_spaces(input)?;
        }
        if self.peek(input)?.is_none() {
            return Ok(Scanned::Ended);
        }
        let most = width.unwrap_or(usize::MAX);
        let mut text = match letter {
            b'%' => return self.expect(input, b'%'),
            b'c' => self.take(input, width.unwrap_or(1), |_| true)?,
            b's' => self.take(input, most, |byte| !is_space(byte))?,
            b'[' if let Some(set) = set(format) => self.take(input, most, set)?,
            _ => return self.convert_number(input, conversion),
        };
        if text.is_empty() {
            return Ok(Scanned::Mismatched);
        }
        text.extend((letter != b'c').then_some(0));
        if length != Length::Long {
            return Ok(Scanned::Matched(text));
        }
        if !text.is_ascii() {
            self.set_errno(Errno::NoCharacter)?;
            return Ok(Scanned::Mismatched);
        }
        let widen = |byte| -> [u8; WIDE_SIZE] { u32::from(byte).to_le_bytes() };
        Ok(Scanned::Matched(text.into_iter().flat_map(widen).collect()))
    }

    fn convert_number(
        &mut self,
        input: &mut Input,
        &Conversion { width, length, letter, .. }: &Conversion,
    ) -> Result<Scanned, Failure> {
        let (signed, unsigned) = match length {
            Length::Long => (Number::I32, Number::U32),
            // As in glibc, what is too big for a narrower type keeps its low bits.
            _ => (Number::I64, Number::U64),
        };
        let is_double = matches!(length, Length::Long | Length::LongLong);
        let size = length.integer_size();
        let (kind, base, size) = match letter {
            b'd' => (signed, 10, size),
            b'i' => (signed, 0, size),
            b'u' => (unsigned, 10, size),
            b'o' => (unsigned, 8, size),
            b'x' | b'X' | b'p' => (unsigned, 16, size),
            _ if !b"aefg".contains(&letter.to_ascii_lowercase()) => return Ok(Scanned::Mismatched),
            _ if is_double => (Number::F64, 10, 8),
            _ => (Number::F32, 10, 4),
        };
        let mut item = self.item(input, width.unwrap_or(usize::MAX));
        let text = match kind {
            Number::F32 | Number::F64 => item.float()?,
            _ if letter == b'p' => item.pointer()?,
            _ => item.integer(base)?,
        };
        let parsed = number::parse(&text, kind, base);
        if parsed.length == 0 {
            return Ok(Scanned::Mismatched);
        }
        if parsed.is_out_of_range {
            self.set_errno(Errno::OutOfRange)?;
        }
        Ok(Scanned::Matched(parsed.bits.to_le_bytes()[..size].into()))
    }
}

impl Conversion {
    fn take(format: &mut &[u8], positions: &mut Positions) -> Result<Self, Failure> {
        let named = named_position(format);
        let is_skipped = take_while(format, |byte| b"*'".contains(&byte)).contains(&b'*');
        let width = count(format).filter(|&width| width > 0).map(|width| width as usize);
        let has_m = skip(format, b'm');
        let (length, letter) = Length::take(format).with_letter(format);
        let stores = !is_skipped && letter != b'%';
        let position = stores.then(|| positions.claim(named, 4)).transpose()?;
        Ok(Self { position, width, allocates: has_m && b"cs[".contains(&letter), length, letter })
    }
}

/// Takes what follows `%[` off `format`, if it has its `]`.
fn set<'a>(format: &mut &'a [u8]) -> Option<impl Fn(u8) -> bool + use<'a>> {
    let is_negated = skip(format, b'^');
    let end = format.iter().skip(1).position(|&byte| byte == b']')? + 1;
    let members = &format[..end];
    *format = &format[end + 1..];
    Some(move |byte| {
        let is_range = |part: &[u8]| part[1] == b'-' && part[0] <= part[2];
        let is_range_mark = |at: usize| at > 0 && members.get(at - 1..at + 2).is_some_and(is_range);
        let has = |at: usize| match is_range_mark(at) {
            true => (members[at - 1]..=members[at + 1]).contains(&byte),
            false => members[at] == byte,
        };
        (0..members.len()).any(has) != is_negated
    })
}
