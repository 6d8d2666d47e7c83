//! The butterfly, which says who meets whom in a reduction.
//!
//! In each round a member swaps with the one whose place differs in one bit, and both combine what
//! they have. Where the size is no power of two, the first ranks pair up beforehand. Lower ranks
//! are always the left operand, so every member gets the very same bits.

use crate::Pe;
use crate::team::{Members, Ring};

/// A member's part in the butterfly.
#[derive(Clone, Copy)]
pub struct Butterfly {
    members: Members,
    rank: usize,
    /// The power of two of members that take part.
    pub width: usize,
    /// How many pairs of ranks count as one.
    pub pairs: usize,
    pub place: usize,
}

impl Butterfly {
    #[inline(always)]
    pub fn new(members: Members, Ring { size, rank }: Ring) -> Self {
        let mut width = size;
        while width & (width - 1) != 0 {
            core::hint::cold_path();
            width &= width - 1;
        }
        let pairs = size - width;
        Self { members, rank, width, pairs, place: rank - pairs.min((rank + 1) >> 1) }
    }

    /// The other member of this one's pair, and whether this one sits the butterfly out.
    #[inline(always)]
    pub fn twin(self) -> Option<(Pe, bool)> {
        let rank = self.rank;
        // SAFETY: both ranks of a pair are members'.
        (rank < 2 * self.pairs).then(|| (unsafe { self.members.member(rank ^ 1) }, rank & 1 == 1))
    }

    /// The partner in the round for `bit`, which is below the width.
    #[inline(always)]
    pub fn partner(self, bit: usize) -> Pe {
        let place = self.place ^ bit;
        // SAFETY: a place below the width gives a rank below the size.
        unsafe { self.members.member(place + self.pairs.min(place)) }
    }
}
