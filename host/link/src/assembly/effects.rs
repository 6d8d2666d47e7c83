//! What hand-written instructions do to the registers and to the FPU's mode.

use eshmem_isa::{
    Instruction, IssueClass, Special,
    assembler::{Item, Statement},
};

use crate::{
    flow,
    ir::{Mode, Operand},
    program::Program,
    registers::Mask,
};

#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// The registers whose earlier values may matter.
    pub reads: Mask,
    pub writes: Mask,
    /// The registers that are stored, and so perhaps saved.
    pub stored: Mask,
    /// What the mnemonic of the FPU's first instruction asks for.
    pub mode: Option<Mode>,
    /// How many instructions come before the first that writes CONFIG.
    pub config_write: Option<usize>,
    pub calls: bool,
}

impl Effects {
    pub fn of<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Self {
        let (mut effects, mut branches) = (Self::default(), false);
        let instructions = statements.into_iter().filter_map(|statement| match statement.item {
            Item::Instruction { instruction, .. } => Some((instruction, statement.is_on_integers)),
            _ => None,
        });
        for (index, (instruction, is_on_integers)) in instructions.enumerate() {
            let (mut reads, mut writes) = (instruction.reads().0, instruction.writes().0);
            match instruction {
                // newlib's host answers in r0 and r3.
                Instruction::Trap { .. } => (reads, writes) = (0b1111, 0b1001),
                Instruction::BranchAndLink { .. } | Instruction::JumpAndLink { .. } => {
                    (reads, effects.calls) = (reads | 0b1111, true);
                }
                Instruction::Branch { .. } => branches = true,
                Instruction::Store { .. } => effects.stored |= reads,
                Instruction::MoveToSpecial { special: Special::CONFIG, .. } => {
                    effects.config_write.get_or_insert(index);
                }
                _ if instruction.issue_class() == IssueClass::Fpu => {
                    effects.mode.get_or_insert(if is_on_integers {
                        Mode::Integer
                    } else {
                        Mode::Float
                    });
                }
                _ => {}
            }
            effects.reads |= reads & !effects.writes;
            effects.writes |= writes;
        }
        // A write that may be skipped leaves the earlier value.
        effects.reads |= if branches { effects.writes } else { 0 };
        effects
    }

    /// Those of all the assembly that a call of `label` may run, from that label on.
    pub fn from(program: &Program, label: Operand) -> Self {
        let (Some(first), Operand::Address(_, offset)) = (program.function_at(label), label) else {
            return Self::default();
        };
        let unit = |id: usize| program.functions[id].routine().filter(|it| it.bridge.is_none());
        let onward =
            |id| Vec::from_iter(program.callees(id).into_iter().filter(|&it| unit(it).is_some()));
        let units = flow::postorder(program.functions.len(), [first], onward);
        let rest = unit(first).map_or(&[][..], |unit| unit.statements_from(offset as u32));
        let all = units.into_iter().rev().filter_map(unit).flat_map(|it| it.statements_from(0));
        Self::of(rest.iter().chain(all))
    }
}
