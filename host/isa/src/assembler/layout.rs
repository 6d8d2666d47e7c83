//! Gives a [`Program`] its addresses and its bytes.
//!
//! Every branch starts out short. Each pass places the statements and widens the branches that
//! do not reach. None ever shrinks again, so the passes end.

use std::collections::HashMap;

use super::{Assembly, AssemblyError, Expression, Item, Problem, Program, Statement, within};
use crate::{Instruction, Width};

/// The most code and data: all of the Parallella's shared DRAM.
pub(super) const MAX_BYTES: usize = 32 << 20;

type Resolve<'a> = &'a dyn Fn(&str) -> Option<u32>;

impl Program {
    /// Assembles the program to lie at `origin`. `resolve` gives the addresses of the symbols
    /// that it does not define.
    pub fn assemble(
        &self,
        origin: u32,
        resolve: impl Fn(&str) -> Option<u32>,
    ) -> Result<Assembly, AssemblyError> {
        let mut widths: Vec<_> = self.statements.iter().map(|s| s.item.least_width()).collect();
        loop {
            let addresses = self.place(origin, &widths)?;
            let placed = || self.statements.iter().zip(addresses.iter().copied());
            let labels: HashMap<&str, u32> = placed()
                .filter_map(|(statement, address)| match &statement.item {
                    Item::Label(name) => Some((name.as_str(), address)),
                    _ => None,
                })
                .collect();
            let resolve = |name: &str| labels.get(name).copied().or_else(|| resolve(name));

            let mut is_settled = true;
            for ((Statement { item, .. }, address), width) in placed().zip(&mut widths) {
                if *width == Width::Short && item.needs_widening(address, &resolve) {
                    (*width, is_settled) = (Width::Long, false);
                }
            }
            if !is_settled {
                continue;
            }

            let mut bytes = Vec::new();
            for ((Statement { item, place, .. }, address), &width) in placed().zip(&widths) {
                let emitted = item.emit(&mut bytes, address, width, &resolve);
                emitted.map_err(|problem| problem.at(place))?;
            }
            let named = labels.iter().filter(|(name, _)| !name.contains(' '));
            let labels = named.map(|(&name, &address)| (name.to_owned(), address)).collect();
            return Ok(Assembly { bytes, labels, addresses });
        }
    }

    fn place(&self, origin: u32, widths: &[Width]) -> Result<Vec<u32>, AssemblyError> {
        let mut offset = 0;
        let next = |(Statement { item, place, .. }, width): (&Statement, &Width)| {
            let address = origin.wrapping_add(offset as u32);
            offset += match item {
                Item::Label(_) => 0,
                Item::Instruction { .. } => width.bytes().into(),
                Item::Value { bytes, .. } => (*bytes).into(),
                Item::Bytes { pattern, count } => pattern.len() as u64 * u64::from(*count),
                Item::Align { bytes, .. } => padding(address, *bytes).into(),
                Item::Org { offset: wanted } => {
                    u64::from(*wanted).checked_sub(offset).ok_or(Problem::OrgBackwards.at(place))?
                }
            };
            let too_big = Problem::TooBig { limit: MAX_BYTES, of: "bytes" };
            if offset <= MAX_BYTES as u64 { Ok(address) } else { Err(too_big.at(place)) }
        };
        self.statements.iter().zip(widths).map(next).collect()
    }
}

impl Item {
    fn least_width(&self) -> Width {
        match self {
            Self::Instruction { width: Some(width), .. } => *width,
            Self::Instruction { instruction, .. } => {
                instruction.encode().map_or(Width::Long, |encoded| encoded.width)
            }
            _ => Width::Short,
        }
    }

    fn needs_widening(&self, address: u32, resolve: Resolve) -> bool {
        let Self::Instruction { instruction, width: None, operand: Some(operand) } = self else {
            return false;
        };
        complete(*instruction, operand, address, resolve)
            .is_ok_and(|instruction| instruction.encode_as(Width::Short).is_err())
    }

    fn emit(
        &self,
        out: &mut Vec<u8>,
        address: u32,
        width: Width,
        resolve: Resolve,
    ) -> Result<(), Problem> {
        match self {
            Self::Label(_) => {}
            Self::Instruction { .. } if !address.is_multiple_of(2) => {
                return Err(Problem::OddAddress);
            }
            Self::Instruction { instruction, operand, .. } => {
                let instruction = match operand {
                    Some(operand) => complete(*instruction, operand, address, resolve)?,
                    None => *instruction,
                };
                out.extend(instruction.encode_as(width)?.bytes());
            }
            Self::Value { bytes, value } => {
                let most = (u64::MAX >> (64 - 8 * bytes)).min(i64::MAX as u64) as i64;
                let least = i64::MIN >> (64 - 8 * bytes);
                let value = within("value", value.evaluate(resolve)?, least, most)?;
                out.extend(&value.to_le_bytes()[..usize::from(*bytes)]);
            }
            Self::Bytes { pattern, count } => out.extend(pattern.repeat(*count as usize)),
            Self::Align { bytes, fill } => {
                let padding = padding(address, *bytes) as usize;
                let [low, high] = fill.to_le_bytes();
                out.extend((padding % 2 == 1).then_some(if low == high { low } else { 0 }));
                out.extend([low, high].repeat(padding / 2));
            }
            Self::Org { offset } => out.resize(*offset as usize, 0),
        }
        Ok(())
    }
}

fn padding(address: u32, alignment: u32) -> u32 {
    address.wrapping_neg() % alignment
}

fn complete(
    instruction: Instruction,
    operand: &Expression,
    address: u32,
    resolve: Resolve,
) -> Result<Instruction, Problem> {
    let mut value = operand.evaluate(resolve)?;
    if instruction.is_relative() {
        // The program counter wraps at 32 bits.
        value = ((value as u32).wrapping_sub(address) as i32).into();
    }
    Ok(instruction.with_operand(value)?)
}
