//! What must run before any translated code: the reserved registers and the FPU's first mode.

use eshmem_isa::{AluOp, Instruction, Register, Special};

use super::{emit::constant, item::Item};
use crate::{
    ir::{Base, Mode, Operand, Reg},
    machine::Context,
};

pub const SYMBOL: &str = "__eshmem_setup";

/// A reset leaves the mode's bits of CONFIG clear.
pub fn items(context: &Context, uses_statics_register: bool) -> Vec<Item> {
    let mut items = Vec::new();
    if let Some(anchor) = context.anchor.filter(|_| uses_statics_register) {
        items.push(Item::Address(Reg::STATICS.into(), Operand::Address(Base::Section(anchor), 0)));
    }
    let modes = &context.modes.0;
    if modes.is_empty() || modes[..] == [Mode::Float] {
        return items;
    }
    let (config, bits) = (Register::new(0), Register::new(1));
    let config = if modes[0] == Mode::Float { Mode::Float.register().into() } else { config };
    let mut code = vec![Instruction::MoveFromSpecial { rd: config, special: Special::CONFIG }];
    for &mode in modes.iter().filter(|&&mode| mode != Mode::Float) {
        let rd = if modes.len() == 1 { config } else { mode.register().into() };
        code.extend(constant(bits, mode.config_bits(), true));
        code.push(Instruction::Alu { op: AluOp::Orr, rd, rn: config, rm: bits });
    }
    if modes.len() == 1 {
        code.push(Instruction::MoveToSpecial { special: Special::CONFIG, rn: config });
    }
    items.extend(code.into_iter().map(Item::Plain));
    items
}
