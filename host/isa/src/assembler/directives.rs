//! The directives that place data or padding.

use super::layout::MAX_BYTES;
use super::scanner::Scanner;
use super::source::Source;
use super::{Expression, Item, Problem, within};
use crate::Instruction;

impl Source {
    pub fn directive(&mut self, name: &str, scanner: &mut Scanner) -> Result<(), Problem> {
        loop {
            let (item, takes_list) = match name {
                ".byte" => (self.value(1, scanner)?, true),
                ".short" | ".hword" => (self.value(2, scanner)?, true),
                ".word" | ".long" | ".int" => (self.value(4, scanner)?, true),
                ".float" => (float(scanner)?, true),
                ".ascii" => (text(scanner, "")?, true),
                ".asciz" | ".string" => (text(scanner, "\0")?, true),
                ".space" | ".skip" | ".zero" => {
                    let count = self.byte_count(scanner)?;
                    let fill = self.fill(scanner)?.unwrap_or(0);
                    (Item::Bytes { pattern: vec![fill as u8], count }, false)
                }
                ".org" => (Item::Org { offset: self.byte_count(scanner)? }, false),
                ".balign" | ".balignw" | ".align" | ".p2align" => {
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

    fn byte_count(&mut self, scanner: &mut Scanner) -> Result<u32, Problem> {
        Ok(within("size", self.constant(scanner)?, 0, MAX_BYTES as i64)? as u32)
    }

    fn fill(&mut self, scanner: &mut Scanner) -> Result<Option<i64>, Problem> {
        scanner.eat(",").then(|| self.constant(scanner)).transpose()
    }

    fn alignment(&mut self, name: &str, scanner: &mut Scanner) -> Result<Item, Problem> {
        let start = *scanner;
        let bytes = match self.byte_count(scanner)? {
            bytes if name.starts_with(".balign") => bytes,
            power => 1 << within("power of two", power.into(), 0, MAX_BYTES.ilog2().into())?,
        };
        if !bytes.is_power_of_two() {
            return Err(start.expected("a power of two"));
        }
        let fill = match self.fill(scanner)? {
            Some(halfword) if name == ".balignw" => halfword as u16,
            Some(byte) => u16::from_le_bytes([byte as u8; 2]),
            None => Instruction::NOP.encode()?.bits as u16,
        };
        Ok(Item::Align { bytes, fill })
    }
}

fn float(scanner: &mut Scanner) -> Result<Item, Problem> {
    let written = scanner.rest().split(',').next().unwrap_or_default();
    let number: f32 = written.trim().parse().map_err(|_| scanner.expected("a float"))?;
    scanner.eat(written);
    Ok(Item::Value { bytes: 4, value: Expression::Number(number.to_bits().into()) })
}

fn text(scanner: &mut Scanner, end: &str) -> Result<Item, Problem> {
    let text = scanner.quoted('"').ok_or_else(|| scanner.expected("text in quotes"))?;
    Ok(Item::Bytes { pattern: (text + end).into_bytes(), count: 1 })
}
