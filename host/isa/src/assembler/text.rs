//! Parsed statements as text again, with no macro or named constant left in it.

use std::collections::BTreeSet;

use super::{Expression, Item, Program, Statement};
use crate::{Address, Instruction, Width};

/// Gives the spelling of a label or symbol. The parser's own names contain spaces.
pub type Spell<'a> = &'a mut dyn FnMut(&str) -> String;

impl Program {
    /// The names that it uses and does not define, sorted.
    pub fn outside_symbols(&self) -> Vec<String> {
        let (mut used, mut labels) = (BTreeSet::new(), BTreeSet::new());
        for statement in &self.statements {
            let names =
                if matches!(statement.item, Item::Label(_)) { &mut labels } else { &mut used };
            statement.text(&mut |name| {
                names.insert(name.to_owned());
                String::new()
            });
        }
        used.difference(&labels).cloned().collect()
    }
}

impl Expression {
    /// Its text, which has parentheses wherever precedence could matter.
    pub fn text(&self, spell: Spell) -> String {
        match self {
            Self::Number(number @ ..0) => format!("({number})"),
            Self::Number(number) => number.to_string(),
            Self::Symbol(name) => spell(name),
            Self::Low(inner) => format!("%low({})", inner.text(spell)),
            Self::High(inner) => format!("%high({})", inner.text(spell)),
            Self::Binary(operator, left, right) => {
                format!("({} {} {})", left.text(spell), operator.sign(), right.text(spell))
            }
        }
    }
}

impl Statement {
    /// One line that assembles to the same bytes. Data has the directives that GNU's and LLVM's
    /// assemblers take for any machine.
    pub fn text(&self, spell: Spell) -> String {
        match &self.item {
            Item::Label(name) => format!("{}:", spell(name)),
            Item::Instruction { instruction, width, operand } => {
                let text = instruction.to_string();
                let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
                let operands = match operand {
                    Some(operand) => with_operand(*instruction, operands, &operand.text(spell)),
                    None => operands.into(),
                };
                let suffix = width.map_or("", |it| if it == Width::Long { ".l" } else { ".s" });
                match self.is_on_integers {
                    true => format!("i{}{suffix} {operands}", &mnemonic[1..]),
                    false => format!("{mnemonic}{suffix} {operands}"),
                }
            }
            Item::Value { bytes: 1, value } => format!(".byte {}", value.text(spell)),
            Item::Value { bytes, value } => format!(".{bytes}byte {}", value.text(spell)),
            Item::Bytes { pattern, count } if pattern.len() == 1 => {
                format!(".space {count}, {}", pattern[0])
            }
            Item::Bytes { pattern, count } => {
                let bytes = pattern.repeat(*count as usize).into_iter();
                format!(".ascii \"{}\"", String::from_iter(bytes.map(|it| format!("\\{it:03o}"))))
            }
            Item::Align { bytes, fill } => match fill.to_le_bytes() {
                [low, high] if low == high => format!(".balign {bytes}, {low}"),
                _ => format!(".balignw {bytes}, {fill}"),
            },
            Item::Org { offset } => format!(".org {offset}"),
        }
    }
}

/// An instruction's `operands`, with `operand` in place of the 0 that stands in for it.
fn with_operand(instruction: Instruction, operands: &str, operand: &str) -> String {
    match instruction {
        Instruction::Load { rd, address, .. } | Instruction::Store { rd, address, .. } => {
            match address {
                Address::PostOffset { base, .. } => format!("{rd},[{base}],{operand}"),
                _ => format!("{rd},[{},{operand}]", address.base()),
            }
        }
        _ => format!("{}{operand}", &operands[..operands.rfind(',').map_or(0, |comma| comma + 1)]),
    }
}
