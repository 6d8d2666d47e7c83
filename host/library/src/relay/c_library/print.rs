//! Walks a `printf` format and its arguments.

use eshmem_contract::mailbox::Kind;
use eshmem_contract::memory::DRAM_SIZE;

use super::arguments::{Length, Positions, WIDE_SIZE, count, named_position};
use super::{Caller, Failure, fault, skip, take_while};
use crate::format::{self, Counts, Value};
use crate::relay::files::Errno;

/// A part of a format.
enum Piece<'a> {
    Text(&'a [u8]),
    Conversion(Conversion),
}

struct Conversion {
    flags: String,
    width: Count,
    precision: Count,
    length: Length,
    letter: u8,
    position: u32,
}

/// A width or a precision.
#[derive(Clone, Copy)]
enum Count {
    Written(i32),
    /// A `*`, with its argument's position.
    Argument(u32),
}

const NO_PRECISION: Count = Count::Written(-1);

impl Caller<'_, '_> {
    /// Adds what the format at `format` makes of the arguments from `first` on to `text`. What comes
    /// before a failure stays there.
    pub(super) fn format(
        &mut self,
        format: u32,
        first: u32,
        text: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let format = self.text(format)?;
        let (mut rest, mut pieces, mut positions) = (&format[..], Vec::new(), Positions::default());
        while !rest.is_empty() {
            pieces.push(piece(&mut rest, &mut positions)?);
        }
        let addresses = positions.addresses(first)?;
        for piece in pieces {
            match piece {
                Piece::Text(plain) => text.extend(plain),
                Piece::Conversion(it) => text.extend(self.convert(&it, &addresses, text.len())?),
            }
            if text.len() > DRAM_SIZE as usize {
                return Err(fault(format!("it printed more than {DRAM_SIZE} bytes at once")));
            }
        }
        Ok(())
    }

    /// The text of one conversion, which follows `done` bytes.
    fn convert(
        &mut self,
        conversion: &Conversion,
        addresses: &[u32],
        done: usize,
    ) -> Result<Vec<u8>, Failure> {
        let &Conversion { ref flags, length, letter, .. } = conversion;
        let address_of = |position: u32| addresses[position as usize - 1];
        let mut value_of = |count| match count {
            Count::Written(count) => Ok(count as u32),
            Count::Argument(position) => self.word(address_of(position)),
        };
        let (width, precision) = (value_of(conversion.width)?, value_of(conversion.precision)?);
        let address = address_of(conversion.position);
        let (kind, bytes) = match letter {
            b'c' if length == Length::Long => (Kind::U8, vec![narrow(self.word(address)?)?]),
            b'c' | b'p' => (Kind::U32, self.load(address, 4)?),
            // A negative precision is none, and as an unsigned number it is no limit either.
            b's' => (Kind::Str, self.text_argument(address, length, precision as usize)?),
            b'n' => {
                let place = self.word(address)?;
                self.store(place, &(done as u64).to_le_bytes()[..length.integer_size()])?;
                return Ok(Vec::new());
            }
            _ if is_float(letter) => (Kind::F64, self.load(address, 8)?),
            // `Value` takes its width from its bytes.
            _ => (Kind::I64, self.load(address, length.integer_size() as u32)?),
        };
        // A text is cut to its precision already, which may be any number.
        let sizes = if letter == b's' { "*" } else { "*.*" };
        let placeholder = format!("%{flags}{sizes}{}", char::from(letter));
        format::value(&placeholder, Counts { width, precision }, Value::new(kind, &bytes))
            .map_err(|problem| fault(problem.to_string()))
    }

    /// Up to `most` bytes of the string whose pointer is at `address`.
    fn text_argument(
        &mut self,
        address: u32,
        length: Length,
        most: usize,
    ) -> Result<Vec<u8>, Failure> {
        const NULL: &[u8] = b"(null)";
        let start = self.word(address)?;
        if start == 0 {
            return Ok(if most < NULL.len() { Vec::new() } else { NULL.into() });
        }
        if length != Length::Long {
            return self.text_up_to(start, most);
        }
        let mut text = Vec::new();
        while text.len() < most
            && let wide @ 1.. = self.word(start.wrapping_add((text.len() * WIDE_SIZE) as u32))?
        {
            text.push(narrow(wide)?);
        }
        Ok(text)
    }
}

/// Takes a conversion, or the text before the next, off `format`.
fn piece<'a>(format: &mut &'a [u8], positions: &mut Positions) -> Result<Piece<'a>, Failure> {
    let whole = *format;
    if !skip(format, b'%') {
        return Ok(Piece::Text(take_while(format, |byte| byte != b'%')));
    }
    let named = named_position(format);
    // The only locale is "C", which has no separator of thousands for the `'` flag to add.
    let flags = take_while(format, |byte| b"-+ #0'".contains(&byte));
    let flags = String::from_utf8_lossy(flags).replace('\'', "");
    let width = Count::take(format, positions)?;
    let precision = if skip(format, b'.') { Count::take(format, positions)? } else { NO_PRECISION };
    let (length, letter) = Length::take(format).with_letter(format);
    let size = match letter {
        b'%' => return Ok(Piece::Text(b"%")),
        b'c' | b's' | b'p' | b'n' => 4,
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => length.integer_size().max(4),
        _ if is_float(letter) => 8,
        b'm' => return Err(fault("it printed with GNU's `%m`: use `%s` and `strerror(errno)`")),
        // As in glibc, what is no conversion is printed as it stands.
        _ => return Ok(Piece::Text(&whole[..whole.len() - format.len()])),
    };
    let position = positions.claim(named, size as u32)?;
    Ok(Piece::Conversion(Conversion { flags, width, precision, length, letter, position }))
}

impl Count {
    fn take(format: &mut &[u8], positions: &mut Positions) -> Result<Self, Failure> {
        if skip(format, b'*') {
            return positions.claim(named_position(format), 4).map(Self::Argument);
        }
        let written = i32::try_from(count(format).unwrap_or(0));
        Ok(Self::Written(written.map_err(|_| Errno::Overflow)?))
    }
}

fn is_float(letter: u8) -> bool {
    b"aefg".contains(&letter.to_ascii_lowercase())
}

/// The byte for a wide character. The "C" locale has only ASCII's.
fn narrow(wide: u32) -> Result<u8, Errno> {
    u8::try_from(wide).ok().filter(u8::is_ascii).ok_or(Errno::NoCharacter)
}
