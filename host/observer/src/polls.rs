//! Recognises a program's own polling: a loop that reads one address until its value changes.
//!
//! A compiler takes any other such load out of its loop, so this one is volatile or atomic.

use eshmem_host::Program;
use eshmem_isa::{Address, Condition, Instruction, Register};

/// In instructions.
const LONGEST_LOOP: usize = 32;
const MOST_STEPS: usize = 400;
/// A compiler may copy a loop's first test to just before it.
const NEAR_BYTES: u32 = 32;

/// What a register's value depends on, as the loop goes round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    Nothing,
    PolledValue,
    Turn,
}

pub fn is_poll(program: &Program, pc: u32) -> bool {
    let Some(Instruction::Load { address, .. }) = program.instructions(pc).next() else {
        return false;
    };
    let near = program.placed_instructions(pc).take_while(|&(at, _)| at - pc < NEAR_BYTES);
    let mut alike = near.filter(
        |(_, it)| matches!(it, Instruction::Load { address: other, .. } if *other == address),
    );
    address.base() != Register::SP
        && alike.any(|(start, _)| {
            Search { program, start, path: Vec::new(), steps_left: MOST_STEPS }.finds_poll(start)
        })
}

/// Follows the ways that lead from a load back to it.
struct Search<'a> {
    program: &'a Program,
    start: u32,
    path: Vec<Instruction>,
    steps_left: usize,
}

impl Search<'_> {
    fn finds_poll(&mut self, pc: u32) -> bool {
        if pc == self.start && !self.path.is_empty() {
            return polls(&self.path);
        } else if self.path.len() == LONGEST_LOOP || self.steps_left == 0 {
            return false;
        }
        let mut code = self.program.placed_instructions(pc);
        let (Some((_, instruction)), next) = (code.next(), code.next().map(|(at, _)| at)) else {
            return false;
        };
        let onward = match instruction {
            Instruction::Branch { condition, offset } => [
                Some(pc.wrapping_add_signed(offset)),
                next.filter(|_| condition != Condition::Always),
            ],
            Instruction::Jump { .. } => [None; 2],
            _ => [next, None],
        };
        self.steps_left -= 1;
        self.path.push(instruction);
        let found = onward.into_iter().flatten().any(|pc| self.finds_poll(pc));
        self.path.pop();
        found
    }
}

/// Whether one turn, from a load on, branches on its value and comes back to the same address.
fn polls(turn: &[Instruction]) -> bool {
    let index = |register: Register| usize::from(register.number());
    let mut registers = [Dependence::Nothing; 64];
    turn.iter()
        .flat_map(|it| it.writes().iter())
        .for_each(|it| registers[index(it)] = Dependence::Turn);
    let of_inputs = |registers: &[Dependence], instruction: Instruction| {
        instruction
            .reads()
            .iter()
            .map(|it| registers[index(it)])
            .max()
            .unwrap_or(Dependence::Nothing)
    };
    let (mut flags, mut tests_value, mut counts, mut works) =
        (Dependence::Turn, false, false, false);
    for (position, &instruction) in turn.iter().enumerate() {
        let result = match instruction {
            Instruction::Load { .. } if position == 0 => Dependence::PolledValue,
            _ => of_inputs(&registers, instruction),
        };
        match instruction {
            Instruction::Branch { condition: Condition::Always, .. } => {}
            Instruction::Branch { .. } => {
                tests_value |= flags == Dependence::PolledValue;
                counts |= flags == Dependence::Turn;
            }
            Instruction::Store { .. }
            | Instruction::BranchAndLink { .. }
            | Instruction::JumpAndLink { .. } => works = true,
            Instruction::AddImmediate { .. }
            | Instruction::SubImmediate { .. }
            | Instruction::ShiftImmediate { .. }
            | Instruction::Alu { .. } => flags = result,
            _ => {}
        }
        instruction.writes().iter().for_each(|it| registers[index(it)] = result);
    }
    let steps = matches!(
        turn[0],
        Instruction::Load { address: Address::PostOffset { .. } | Address::PostIndex { .. }, .. }
    );
    // A counted loop with work to do only happens to look at the value.
    tests_value
        && !(counts && works)
        && !steps
        && of_inputs(&registers, turn[0]) == Dependence::Nothing
}
