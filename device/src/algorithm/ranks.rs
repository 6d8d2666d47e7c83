//! A team as the algorithms see it: two halves that travel in registers.

use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

module_role!(Internal);

/// Which PE has each rank.
#[derive(Clone, Copy)]
pub struct Members {
    pub first: usize,
    pub stride: isize,
}

impl Members {
    /// Every PE, by its number.
    pub const ALL: Self = Self { first: 0, stride: 1 };

    /// Whether every PE is a member, with its number as its rank.
    #[inline(always)]
    pub fn are_all_pes(self, ring: Ring) -> bool {
        self.stride == 1 && ring.size == Backend::pe_count()
    }

    /// # Safety
    /// `rank` is below the team's size.
    #[inline(always)]
    pub unsafe fn member(self, rank: usize) -> Pe {
        // A multiplication may have to switch the FPU's mode, so the usual stride avoids one.
        #[inline(never)]
        fn scaled(rank: usize, stride: isize) -> isize {
            rank as isize * stride
        }

        let offset = if self.stride == 1 {
            rank as isize
        } else {
            core::hint::cold_path();
            scaled(rank, self.stride)
        };
        // SAFETY: the rank is below the size, and a team is made only of PEs that exist.
        unsafe { Pe::new_unchecked(self.first.wrapping_add_signed(offset)) }
    }
}

/// A team's ranks as a ring, and this PE's place in it.
#[derive(Clone, Copy)]
pub struct Ring {
    pub size: usize,
    pub rank: usize,
}

impl Ring {
    /// Whether there are partners, and flipping any bit of a rank below the size gives another.
    #[inline(always)]
    pub fn is_hypercube(self) -> bool {
        self.size > 1 && without_lowest_bit(self.size) == 0
    }

    /// The rank `distance` after this PE's. `distance` is at most the size.
    #[inline(always)]
    pub fn after(self, distance: usize) -> usize {
        let rank = self.rank + distance;
        if rank >= self.size { rank - self.size } else { rank }
    }

    /// The rank `distance` before this PE's. `distance` is at most the size.
    #[inline(always)]
    pub fn before(self, distance: usize) -> usize {
        let rank = self.rank.wrapping_sub(distance);
        if self.rank < distance { rank.wrapping_add(self.size) } else { rank }
    }

    /// Visits the other ranks, starting after this PE's. There must be one.
    #[inline(always)]
    pub fn for_others(self, mut visit: impl FnMut(usize)) {
        let mut rank = self.after(1);
        loop {
            visit(rank);
            rank = if rank + 1 == self.size { 0 } else { rank + 1 };
            if rank == self.rank {
                return;
            }
        }
    }
}

/// The chip has no instruction that counts bits, so powers of two are found with this.
#[inline(always)]
pub fn without_lowest_bit(number: usize) -> usize {
    number & number.wrapping_sub(1)
}
