//! The one description of the instructions' bits, which both encoding and decoding read.
//!
//! A pattern spells an encoding from its top bit down. `0` and `1` are fixed, and a letter is a
//! bit of a field. Decoding ignores `.` and `!`, which encoding writes as 0 and 1.

use crate::Control;

/// A family of instructions that share a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Branch,
    Offset,
    PostOffset,
    Index,
    PostIndex,
    TestSet,
    MoveImmediate,
    MoveTop,
    AddImmediate,
    SubImmediate,
    ShiftLogical,
    ShiftArithmetic,
    BitReverse,
    Alu,
    Fpu,
    Move,
    MoveToSpecial,
    MoveFromSpecial,
    Jump,
    JumpAndLink,
    Trap,
    Control(Control),
}

/// The 16-bit encodings.
#[rustfmt::skip]
pub(crate) static SHORT: &[Pattern] = &[
    pattern(Form::Branch,                  "iiiiiiii    oooo 0000"),
    pattern(Form::Offset,                  "ddd nnn iii ooo  0100"),
    pattern(Form::Index,                   "ddd nnn mmm ooo  0001"),
    pattern(Form::PostIndex,               "ddd nnn mmm ooo  0101"),
    pattern(Form::MoveImmediate,           "ddd iiiiiiii 0   0011"),
    pattern(Form::AddImmediate,            "ddd nnn iii 001  0011"),
    pattern(Form::SubImmediate,            "ddd nnn iii 011  0011"),
    pattern(Form::ShiftLogical,            "ddd nnn iiiii o  0110"),
    pattern(Form::ShiftArithmetic,         "ddd nnn iiiii 0  1110"),
    pattern(Form::BitReverse,              "ddd nnn 00000 1  1110"),
    pattern(Form::Alu,                     "ddd nnn mmm ooo  1010"),
    pattern(Form::Fpu,                     "ddd nnn mmm ooo  0111"),
    pattern(Form::Move,                    "ddd nnn 00 oooo  0010"),
    pattern(Form::MoveToSpecial,           "ddd iii 010000   0010"),
    pattern(Form::MoveFromSpecial,         "ddd iii 010001   0010"),
    pattern(Form::Jump,                    "000 nnn 010100   0010"),
    pattern(Form::JumpAndLink,             "000 nnn 010101   0010"),
    pattern(Form::Trap,                    "iiiiii  111110   0010"),
    pattern(Form::Control(Control::Wand),  "000000  011000   0010"),
    pattern(Form::Control(Control::Gie),   "000000  011001   0010"),
    pattern(Form::Control(Control::Gid),   "000000  111001   0010"),
    pattern(Form::Control(Control::Nop),   "000000  011010   0010"),
    pattern(Form::Control(Control::Idle),  "000000  011011   0010"),
    pattern(Form::Control(Control::Bkpt),  "000000  011100   0010"),
    pattern(Form::Control(Control::Mbkpt), "000000  111100   0010"),
    pattern(Form::Control(Control::Rti),   "000000  011101   0010"),
    pattern(Form::Control(Control::Swi),   "000000  011110   0010"),
    pattern(Form::Control(Control::Sync),  "000000  011111   0010"),
];

/// The 32-bit encodings.
#[rustfmt::skip]
pub(crate) static LONG: &[Pattern] = &[
    pattern(Form::Branch,                   "iiiiiiiiiiiiiiii       iiiiiiii    oooo 1000"),
    pattern(Form::Offset,                   "ddd nnn 0 s iiiiiiii   ddd nnn iii ooo  1100"),
    pattern(Form::PostOffset,               "ddd nnn 1 s iiiiiiii   ddd nnn iii ooo  1100"),
    pattern(Form::Index,                    "ddd nnn mmm 00 s 0000  ddd nnn mmm ooo  1001"),
    pattern(Form::PostIndex,                "ddd nnn mmm 00 s 0000  ddd nnn mmm ooo  1101"),
    pattern(Form::TestSet,                  "ddd nnn mmm 01 s 0000  ddd nnn mmm oo0  1001"),
    pattern(Form::MoveImmediate,            "ddd 0 iiiiiiii   ..!.  ddd iiiiiiii 0   1011"),
    pattern(Form::MoveTop,                  "ddd 1 iiiiiiii   ..!.  ddd iiiiiiii 0   1011"),
    pattern(Form::AddImmediate,             "ddd nnn 00 iiiiiiii    ddd nnn iii 001  1011"),
    pattern(Form::SubImmediate,             "ddd nnn 00 iiiiiiii    ddd nnn iii 011  1011"),
    pattern(Form::ShiftLogical,             "ddd nnn 000000   0110  ddd nnn iiiii o  1111"),
    pattern(Form::ShiftArithmetic,          "ddd nnn 000000   1110  ddd nnn iiiii 0  1111"),
    pattern(Form::BitReverse,               "ddd nnn 000000   1110  ddd nnn 00000 1  1111"),
    pattern(Form::Alu,                      "ddd nnn mmm 000  1010  ddd nnn mmm ooo  1111"),
    pattern(Form::Fpu,                      "ddd nnn mmm 000  0111  ddd nnn mmm ooo  1111"),
    pattern(Form::Move,                     "ddd nnn 000000   0010  ddd nnn 00 oooo  1111"),
    pattern(Form::MoveToSpecial,            "ddd iii 0000 oo  0010  ddd iii 010000   1111"),
    pattern(Form::MoveFromSpecial,          "ddd iii 0000 oo  0010  ddd iii 010001   1111"),
    pattern(Form::Jump,                     "000 nnn 000000   0010  000 nnn 010100   1111"),
    pattern(Form::JumpAndLink,              "000 nnn 000000   0010  000 nnn 010101   1111"),
    pattern(Form::Control(Control::Unimpl), "000000000000     1111  000000000000     1111"),
];

/// One value for each letter: the fields themselves, or in a [`Pattern`] their masks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fields {
    /// `d`.
    pub rd: u32,
    /// `n`.
    pub rn: u32,
    /// `m`.
    pub rm: u32,
    /// `i`, with a signed field's value in two's complement.
    pub immediate: u32,
    /// `o`: the condition, operation, size and direction, or register group.
    pub selector: u32,
    /// `s`.
    pub subtract: u32,
}

/// One encoding of one form.
pub(crate) struct Pattern {
    pub form: Form,
    fixed_mask: u32,
    /// The fixed bits, and those that are ignored.
    bits: u32,
    masks: Fields,
}

const fn pattern(form: Form, text: &str) -> Pattern {
    let mut masks = Fields { rd: 0, rn: 0, rm: 0, immediate: 0, selector: 0, subtract: 0 };
    let (mut fixed_mask, mut bits, mut position) = (0, 0, 0);
    let mut rest = text.as_bytes();
    while let [before @ .., letter] = rest {
        rest = before;
        if *letter == b' ' {
            continue;
        }
        let bit = 1 << position;
        position += 1;
        match letter {
            b'0' | b'1' => fixed_mask |= bit,
            b'd' => masks.rd |= bit,
            b'n' => masks.rn |= bit,
            b'm' => masks.rm |= bit,
            b'i' => masks.immediate |= bit,
            b'o' => masks.selector |= bit,
            b's' => masks.subtract |= bit,
            b'.' | b'!' => {}
            _ => panic!("unknown letter in a pattern"),
        }
        if matches!(letter, b'1' | b'!') {
            bits |= bit;
        }
    }
    assert!(position == 16 || position == 32, "a pattern has 16 or 32 bits");
    Pattern { form, fixed_mask, bits, masks }
}

impl Pattern {
    /// The fields of `bits`, if it has this pattern.
    #[inline]
    pub fn unpack(&self, bits: u32) -> Option<Fields> {
        ((bits ^ self.bits) & self.fixed_mask == 0).then(|| Fields {
            rd: gather(bits, self.masks.rd),
            rn: gather(bits, self.masks.rn),
            rm: gather(bits, self.masks.rm),
            immediate: self.extend(gather(bits, self.masks.immediate)),
            selector: gather(bits, self.masks.selector),
            subtract: gather(bits, self.masks.subtract),
        })
    }

    /// The encoding of `fields`, if they fit this pattern.
    pub fn pack(&self, fields: Fields) -> Option<u32> {
        let masks = self.masks;
        let immediate = scatter(fields.immediate, masks.immediate);
        if self.extend(gather(immediate, masks.immediate)) != fields.immediate {
            return None;
        }
        let unsigned = [
            (fields.rd, masks.rd),
            (fields.rn, masks.rn),
            (fields.rm, masks.rm),
            (fields.selector, masks.selector),
            (fields.subtract, masks.subtract),
        ];
        unsigned.into_iter().try_fold(self.bits | immediate, |bits, (value, mask)| {
            (value >> mask.count_ones() == 0).then(|| bits | scatter(value, mask))
        })
    }

    /// Sign-extends the immediate, in the forms where it is signed.
    fn extend(&self, immediate: u32) -> u32 {
        if !matches!(self.form, Form::Branch | Form::AddImmediate | Form::SubImmediate) {
            return immediate;
        }
        let spare = self.masks.immediate.count_zeros();
        ((immediate << spare) as i32 >> spare) as u32
    }
}

/// The bits of `bits` under `mask`, packed at the bottom.
fn gather(bits: u32, mask: u32) -> u32 {
    runs(mask).fold(0, |value, (run, shift)| value | (bits & run) >> shift)
}

/// The low bits of `value`, spread under `mask`.
fn scatter(value: u32, mask: u32) -> u32 {
    runs(mask).fold(0, |bits, (run, shift)| bits | (value << shift) & run)
}

/// Each run of ones in `mask`, with how far above its place in the field it lies.
fn runs(mut mask: u32) -> impl Iterator<Item = (u32, u32)> {
    let mut taken = 0;
    std::iter::from_fn(move || {
        let start = (mask != 0).then(|| mask.trailing_zeros())?;
        let run = mask & !mask.wrapping_add(1 << start);
        let shift = start - taken;
        taken += (run >> start).trailing_ones();
        mask ^= run;
        Some((run, shift))
    })
}
