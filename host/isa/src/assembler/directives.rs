//! The directives that place data or padding.

use super::layout::MAX_BYTES;
use super::scanner::Scanner;
use super::source::Source;
use super::{Expression, Item, Problem, within};
use crate::Instruction;

impl Source<'_> {
    pub fn directive(&mut self, name: &str, scanner: &mut Scanner) -> Result<(), Problem> {
        loop {
            let (item, takes_list) = match name {
                ".byte" => (self.value(1, scanner)?, true),
                ".short" | ".hword" | ".2byte" => (self.value(2, scanner)?, true),
                ".word" | ".long" | ".int" | ".4byte" => (self.value(4, scanner)?, true),
                ".quad" | ".8byte" => (self.value(8, scanner)?, true),
                ".float" | ".single" => (float(4, scanner)?, true),
                ".double" => (float(8, scanner)?, true),
                ".incbin" => (Item::Bytes { pattern: self.read_file(scanner)?.1, count: 1 }, false),
                ".fill" => (self.copies(scanner)?, false),
                ".ascii" => (text(scanner, "")?, true),
                ".asciz" | ".string" => (text(scanner, "\0")?, true),
                ".space" | ".skip" | ".zero" => {
                    let count = self.byte_count(scanner)?;
                    let fill = self.fill(scanner)?.unwrap_or(0);
                    (Item::Bytes { pattern: vec![fill as u8], count }, false)
                }
                ".org" => (Item::Org { offset: self.byte_count(scanner)? }, false),
                ".balign" | ".balignw" | ".balignl" | ".align" | ".p2align" | ".p2alignw" => {
                    (self.alignment(name, scanner)?, false)
                }
                _ => return Err(Problem::UnknownDirective(name.to_owned())),
            };
            self.push(item);
            if !(takes_list && scanner.eat(",")) {
                return Ok(());
            }
        }
    }

    fn value(&mut self, bytes: u8, scanner: &mut Scanner) -> Result<Item, Problem> {
        Ok(Item::Value { bytes, value: self.expression(scanner)? })
    }

    pub fn byte_count(&mut self, scanner: &mut Scanner) -> Result<u32, Problem> {
        Ok(within("size", self.constant(scanner)?, 0, MAX_BYTES as i64)? as u32)
    }

    fn fill(&mut self, scanner: &mut Scanner) -> Result<Option<i64>, Problem> {
        scanner.eat(",").then(|| self.constant(scanner)).transpose()
    }

    /// `.fill count, size, value`.
    fn copies(&mut self, scanner: &mut Scanner) -> Result<Item, Problem> {
        let count = self.byte_count(scanner)?;
        let size = within("size", self.fill(scanner)?.unwrap_or(1), 0, 8)? as usize;
        let value = u64::from(self.fill(scanner)?.unwrap_or(0) as u32);
        within("size", i64::from(count) * size as i64, 0, MAX_BYTES as i64)?;
        Ok(match value {
            0 => Item::Bytes { pattern: vec![0], count: count * size as u32 },
            _ => Item::Bytes { pattern: value.to_le_bytes()[..size].into(), count },
        })
    }

    fn alignment(&mut self, name: &str, scanner: &mut Scanner) -> Result<Item, Problem> {
        let start = *scanner;
        let bytes = match self.byte_count(scanner)? {
            bytes if name.starts_with(".balign") => bytes.max(1),
            power => 1 << within("power of two", power.into(), 0, MAX_BYTES.ilog2().into())?,
        };
        if !bytes.is_power_of_two() {
            return Err(start.expected("a power of two"));
        }
        let fill = match self.fill(scanner)? {
            Some(word) if name == ".balignl" && word as u16 != (word >> 16) as u16 => {
                return Err(start.expected("a word of two equal halves"));
            }
            Some(halfword) if name.ends_with(['w', 'l']) => halfword as u16,
            Some(byte) => u16::from_le_bytes([byte as u8; 2]),
            None if self.module.sections[self.current].is_executable => {
                Instruction::NOP.encode()?.bits as u16
            }
            None => 0,
        };
        Ok(Item::Align { bytes, fill })
    }
}

fn float(bytes: u8, scanner: &mut Scanner) -> Result<Item, Problem> {
    let written = scanner.rest().split(',').next().unwrap_or_default();
    // GNU's own spelling starts with 0 and a letter.
    let digits = ["0f", "0d", "0r"].iter().find_map(|start| written.strip_prefix(start));
    let digits = digits.unwrap_or(written).trim();
    let bits = match bytes {
        4 => digits.parse().map(|number: f32| number.to_bits().into()),
        _ => digits.parse().map(|number: f64| number.to_bits() as i64),
    };
    let bits = bits.map_err(|_| scanner.expected("a float"))?;
    scanner.eat(written);
    Ok(Item::Value { bytes, value: Expression::Number(bits) })
}

fn text(scanner: &mut Scanner, end: &str) -> Result<Item, Problem> {
    let text = scanner.quoted('"').ok_or_else(|| scanner.expected("text in quotes"))?;
    Ok(Item::Bytes { pattern: [&text, end.as_bytes()].concat(), count: 1 })
}
