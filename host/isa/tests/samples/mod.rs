//! Encodings to test with.

use eshmem_isa::{Encoded, Instruction, Width};

/// Every 16-bit encoding, defined or not.
pub fn short() -> impl Iterator<Item = Encoded> {
    let halfwords = (0..=u16::MAX).filter(|&halfword| Width::of(halfword) == Width::Short);
    halfwords.map(|halfword| Encoded { bits: halfword.into(), width: Width::Short })
}

/// Seeded 32-bit encodings. Uniform bits would seldom hit the instructions with many fixed ones,
/// so a third are sparse and a third have the unused bits of a register form cleared.
pub fn long(count: usize) -> impl Iterator<Item = Encoded> {
    const USED: [u32; 3] = [0xFC00_FFFF, 0xFF80_FFFF, 0xE030_FFFF];
    let mut random = fastrand::Rng::with_seed(0x1223);
    let sample = move |index| {
        let opcode = [0x8, 0x9, 0xB, 0xC, 0xD, 0xF, 0xF, 0xF][random.usize(..8)];
        let bits = match index % 3 {
            0 => random.u32(..),
            1 => random.u32(..) & random.u32(..),
            _ => {
                random.u32(..) & USED[random.usize(..3)]
                    | [0, 2, 6, 7, 10, 14][random.usize(..6)] << 16
            }
        };
        Encoded { bits: bits & !0xF | opcode, width: Width::Long }
    };
    (0..count).map(sample).chain([Encoded { bits: 0x000F_000F, width: Width::Long }])
}

/// Whether assembly text can say it: it must be legal, and a special register needs a name.
pub fn has_text(instruction: Instruction) -> bool {
    instruction.encode().is_ok() && !instruction.to_string().contains("???")
}
