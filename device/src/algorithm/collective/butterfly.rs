//! The butterfly, which says who meets whom in a reduction.
//!
//! In each round a member swaps with the one whose place differs in one bit, and both combine what
//! they have. Where the size is no power of two, the first ranks *fold* beforehand: each odd one
//! hands its data to the even one before it, and sits the rounds out. Lower ranks are always the
//! left operand, so every member gets the very same bits.

use crate::algorithm::ranks::{Members, Ring, without_lowest_bit};
use crate::transport::pe::Pe;

/// A member's part in the butterfly.
#[derive(Clone, Copy)]
pub struct Butterfly {
    members: Members,
    rank: usize,
    /// The power of two of members that take part.
    pub width: usize,
    /// How many pairs of ranks count as one.
    pub pairs: usize,
    /// This member's number among those that take part.
    pub place: usize,
}

impl Butterfly {
    #[inline(always)]
    pub fn new(members: Members, Ring { size, rank }: Ring) -> Self {
        let mut width = size;
        while without_lowest_bit(width) != 0 {
            core::hint::cold_path();
            width = without_lowest_bit(width);
        }
        let pairs = size - width;
        // The odd ranks up to this one that sit out.
        let folded = pairs.min((rank + 1) >> 1);
        Self { members, rank, width, pairs, place: rank - folded }
    }

    /// The other member of this one's pair, and whether this one sits the butterfly out.
    #[inline(always)]
    pub fn fold_partner(self) -> Option<(Pe, bool)> {
        let rank = self.rank;
        // SAFETY: both ranks of a pair are members'.
        (rank < 2 * self.pairs).then(|| (unsafe { self.members.member(rank ^ 1) }, rank % 2 == 1))
    }

    /// The partner in the round for `bit`, which is below the width.
    #[inline(always)]
    pub fn partner(self, bit: usize) -> Pe {
        let place = self.place ^ bit;
        // SAFETY: a place below the width gives a rank below the size.
        unsafe { self.members.member(place + self.pairs.min(place)) }
    }
}
