//! The routines through which compiled code and GCC's kind of assembly call each other.
//!
//! The two differ in where arguments lie, in which registers a callee keeps, in the stack's
//! alignment, and in who owns r28 to r31 and the FPU's mode.

use super::{
    effects::Effects,
    signature::{CALLEES_WORDS, FIRST_FLOAT, Signature, Slot},
};
use crate::{
    ir::{Base, Mode, Operand, Reg},
    machine::{Context, modes::MODE_BITS},
    registers::{CALLEE_SAVED, Mask, RESERVED, members, span},
    routine::Routine,
};

/// What a function may change under GCC, without the link and the registers that GCC reserves.
pub const GCC_CALLER_SAVED: Mask = span(0, 3) | span(16, 27) | span(40, 63);

/// What [`settle`] changes, besides r12 and the modes' own registers.
pub const SETTLING_SCRATCH: Reg = Reg(63);

/// Each has its callee's address, and that function's type.
#[derive(Clone, PartialEq, Eq)]
pub enum Bridge {
    IntoAssembly(Operand, Signature),
    /// Without an address, it calls the function at r12.
    OutOfAssembly(Option<Operand>, Signature),
}

impl Bridge {
    /// One that has the right callee and arguments, and serves until more is known.
    pub fn outline(self) -> Routine {
        self.routine(Effects::default(), &Context::default())
    }

    /// `effects` are those of the assembly that it leads into.
    pub fn routine(self, effects: Effects, context: &Context) -> Routine {
        let statics = context.anchor.map(|index| Operand::Address(Base::Section(index), 0));
        let ((text, stack), symbols, inputs) = match &self {
            Self::IntoAssembly(label, signature) => {
                (into_assembly(signature, effects, context), vec![*label], inputs(signature))
            }
            Self::OutOfAssembly(callee, signature) => {
                let symbols = [*callee, statics].map(|it| it.unwrap_or(Operand::Int(0))).into();
                (out_of_assembly(callee.is_some(), signature, context), symbols, 0)
            }
        };
        let mut routine = Routine::new(&text, symbols, None).expect("the text is well formed");
        (routine.inputs, routine.stack, routine.bridge) = (inputs, stack, Some(self));
        routine
    }
}

/// The RV32 registers that bring the arguments.
fn inputs(signature: &Signature) -> Mask {
    let bit = |slot| match slot {
        Slot::Register(number @ FIRST_FLOAT..) => 1 << (42 + number - FIRST_FLOAT),
        Slot::Register(number) => 1 << (10 + number),
        Slot::Stack(_) => 0,
    };
    signature.arguments.for_compiled_code().into_iter().map(bit).sum()
}

/// The text, and the bytes of stack that it takes.
fn into_assembly(signature: &Signature, effects: Effects, context: &Context) -> (String, u32) {
    let Signature { arguments, results } = signature;
    // Assembly that forgets to save a register often gets away with it under GCC.
    let unsaved = CALLEE_SAVED & (GCC_CALLER_SAVED | !effects.stored);
    let saved = effects.writes & (unsaved | RESERVED | Reg::STATICS.bit()) | Reg::LR.bit();
    let first_save = end_of_stack(&arguments.for_gcc()).max(CALLEES_WORDS);
    let words = (first_save + saved.count_ones()).next_multiple_of(4);

    let modes = &context.modes.0[..];
    let enter = match effects.mode {
        Some(mode) if modes.len() > 1 && modes.contains(&mode) => {
            format!("movts config, r{}\n", mode.register().0)
        }
        Some(mode) if modes != [mode] => settle(mode, context),
        _ => String::new(),
    };
    // After a call, a program with several modes knows that it does not know which is set.
    let is_unsettled = effects.config_write.is_some() || (modes.len() == 1 && !enter.is_empty());
    let leave = modes.first().filter(|_| is_unsettled).map(|&mode| settle(mode, context));
    let text = [
        format!("sub sp, sp, #{}\n", 4 * words),
        each("str", saved, first_save),
        moves(&arguments.for_compiled_code(), ("sp", words), &arguments.for_gcc()),
        enter,
        "bl symbol0\n".into(),
        each("ldr", saved, first_save),
        moves(&results.for_gcc(), ("sp", 0), &results.for_compiled_code()),
        leave.unwrap_or_default(),
        format!("add sp, sp, #{}\nrts", 4 * words),
    ];
    (text.concat(), 4 * words)
}

fn out_of_assembly(is_direct: bool, signature: &Signature, context: &Context) -> (String, u32) {
    let Signature { arguments, results } = signature;
    let saved = span(4, 7) | RESERVED | Reg::STATICS.bit();
    let old_stack = end_of_stack(&arguments.for_compiled_code());
    let (old_config, first_save) = (old_stack + 1, old_stack + 2);
    let bytes = 4 * (first_save + saved.count_ones());

    let (enter, leave) = match context.modes.0.first() {
        None => Default::default(),
        // The callee may start a timer, so only the FPU's mode goes back to what it was.
        Some(&mode) => (
            format!("movfs r12, config\nstr r12, [sp, #{old_config}]\n{}", settle(mode, context)),
            format!(
                "ldr r62, [sp, #{old_config}]\nmovfs r63, config\neor r62, r62, r63\n{}\
                 and r62, r62, r12\neor r63, r63, r62\nmovts config, r63\n",
                constant("r12", MODE_BITS)
            ),
        ),
    };
    let text = [
        if is_direct { "" } else { "mov r61, r12\n" }.into(),
        format!("mov r62, sp\nsub r12, sp, #{bytes}\nlsr r12, r12, #4\nlsl sp, r12, #4\n"),
        format!("str r62, [sp, #{old_stack}]\n"),
        each("str", saved, first_save),
        "mov r28, %low(symbol1)\n".into(),
        enter,
        moves(&arguments.for_gcc(), ("r62", 0), &arguments.for_compiled_code()),
        if is_direct { "bl symbol0\n" } else { "jalr r61\n" }.into(),
        moves(&results.for_compiled_code(), ("sp", 0), &results.for_gcc()),
        leave,
        each("ldr", saved, first_save),
        format!("ldr sp, [sp, #{old_stack}]\nrts"),
    ];
    (text.concat(), bytes.next_multiple_of(8) + 8)
}

/// Sets the FPU's `mode`, and makes each mode's register agree with the rest of CONFIG.
pub fn settle(mode: Mode, context: &Context) -> String {
    let (scratch, float) = (SETTLING_SCRATCH.0, Mode::Float.register().0);
    let mut text = format!("movfs r{scratch}, config\n{}", constant("r12", !MODE_BITS));
    text += &format!("and r{float}, r{scratch}, r12\n");
    for other in [Mode::Integer, Mode::Truncate] {
        if other == mode || context.modes.0.contains(&other) {
            text += &constant("r12", other.config_bits());
            text += &format!("orr r{}, r{float}, r12\n", other.register().0);
        }
    }
    text + &format!("movts config, r{}\nnop\n", mode.register().0)
}

/// Loads or stores each of `registers`, from word `first` of the stack up.
pub fn each(access: &str, registers: Mask, first: u32) -> String {
    let line = |(number, word)| format!("{access} r{number}, [sp, #{word}]\n");
    members(registers).zip(first..).map(line).collect()
}

fn constant(register: &str, value: i32) -> String {
    format!("mov {register}, %low({value})\nmovt {register}, %high({value})\n")
}

fn end_of_stack(slots: &[Slot]) -> u32 {
    let end = |slot: &Slot| if let Slot::Stack(word) = slot { word + 1 } else { 0 };
    slots.iter().map(end).max().unwrap_or(0)
}

/// Moves each word of `from` to its slot in `to`. The first's stack starts so many words above
/// `base`, and the second's at the stack pointer.
fn moves(from: &[Slot], (base, above): (&str, u32), to: &[Slot]) -> String {
    let (mut first, mut second) = (String::new(), String::new());
    let pairs = Vec::from_iter(from.iter().copied().zip(to.iter().copied()));
    // GCC has four registers for arguments, so no more can be in the way.
    let mut spares = 24..28;
    for &pair in &pairs {
        match pair {
            (Slot::Register(from), Slot::Register(to)) if from == to => {}
            (Slot::Register(from), Slot::Register(to)) if pairs.iter().any(|it| it.1 == pair.0) => {
                let spare = spares.next().expect("there are enough");
                first += &format!("mov r{spare}, r{from}\n");
                second += &format!("mov r{to}, r{spare}\n");
            }
            (Slot::Register(from), Slot::Register(to)) => {
                second += &format!("mov r{to}, r{from}\n")
            }
            (Slot::Register(from), Slot::Stack(to)) => {
                first += &format!("str r{from}, [sp, #{to}]\n")
            }
            (Slot::Stack(from), Slot::Register(to)) => {
                second += &format!("ldr r{to}, [{base}, #{}]\n", above + from);
            }
            (Slot::Stack(from), Slot::Stack(to)) => {
                first += &format!("ldr r12, [{base}, #{}]\nstr r12, [sp, #{to}]\n", above + from);
            }
        }
    }
    first + &second
}
