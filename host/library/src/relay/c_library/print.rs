//! Walks a `printf` format and its arguments.

use eshmem_contract::mailbox::Kind;
use eshmem_contract::memory::DRAM_SIZE;

use super::{Caller, Failure, fault, integer_size, take_while};
use crate::format::{self, Counts, Value};

impl Caller<'_, '_> {
    /// The text that the format at `format` makes of the arguments from `next` on.
    pub(super) fn format(&mut self, format: u32, mut next: u32) -> Result<Vec<u8>, Failure> {
        let format = self.text(format)?;
        let (mut rest, mut text) = (&format[..], Vec::new());
        loop {
            text.extend(take_while(&mut rest, |byte| byte != b'%'));
            if rest.split_off_first().is_none() {
                return Ok(text);
            }
            let converted = self.convert(&mut rest, &mut next, text.len())?;
            text.extend(converted);
            if text.len() > DRAM_SIZE as usize {
                return Err(fault(format!("it printed more than {DRAM_SIZE} bytes at once")));
            }
        }
    }

    /// Takes one conversion, which follows a `%`, off `format`.
    fn convert(
        &mut self,
        format: &mut &[u8],
        next: &mut u32,
        done: usize,
    ) -> Result<Vec<u8>, Failure> {
        let whole = *format;
        let flags = take_while(format, |byte| b"-+ #0'".contains(&byte));
        let sizes = take_while(format, |byte| b"0123456789.*".contains(&byte));
        let size = integer_size(format);
        let letter = format.split_off_first().copied().unwrap_or(0);
        let [flags, sizes] = [flags, sizes].map(String::from_utf8_lossy);

        let mut counts = Counts::default();
        if sizes.starts_with('*') {
            counts.width = self.word_argument(next)?;
        }
        let precision = sizes.split_once('.').map(|(_, precision)| precision);
        if precision == Some("*") {
            counts.precision = self.word_argument(next)?;
        }
        let (kind, bytes) = match letter {
            b'%' => return Ok(b"%".into()),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                // `Value` takes its width from its bytes.
                (Kind::I64, self.argument(next, size.max(4))?[..size as usize].into())
            }
            b'c' | b'p' => (Kind::U32, self.argument(next, 4)?),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                (Kind::F64, self.argument(next, 8)?)
            }
            b's' => {
                let most = match precision {
                    Some("*") => counts.precision as usize,
                    Some(digits) => digits.parse().unwrap_or(0),
                    None => usize::MAX,
                };
                match self.word_argument(next)? {
                    0 => (Kind::Str, b"(null)".into()),
                    address => (Kind::Str, self.text_up_to(address, most)?),
                }
            }
            b'n' => {
                let address = self.word_argument(next)?;
                self.store(address, &(done as u64).to_le_bytes()[..size as usize])?;
                return Ok(Vec::new());
            }
            // As in glibc, what is no conversion is printed as it stands.
            _ => return Ok([b"%", &whole[..whole.len() - format.len()]].concat()),
        };
        let placeholder = format!("%{}{sizes}{}", flags.replace('\'', ""), char::from(letter));
        format::value(&placeholder, counts, Value::new(kind, &bytes))
            .map_err(|problem| fault(problem.to_string()))
    }
}
