//! Teams: evenly spaced sets of PEs.

use super::shmem::Shmem;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::panic::fail;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

module_role!(Internal);

/// A set of PEs that this one belongs to, in which each has a *rank* from 0 up.
///
/// Its collectives take ordinary values and slices, and need no work arrays. Every member must
/// call the same ones in the same order with the same lengths. They may follow one another with no
/// barrier between, since none writes into a PE before that PE has called it.
///
/// A team is a plain value: making one needs no communication, and it is simply dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Team {
    first: usize,
    stride: isize,
    size: usize,
    rank: usize,
}

impl Team {
    #[inline(always)]
    pub(crate) fn world() -> Self {
        Self { first: 0, stride: 1, size: Backend::pe_count(), rank: Backend::my_pe().number() }
    }

    /// This PE's rank (`shmem_team_my_pe`).
    #[inline(always)]
    #[role(Accessor)]
    pub fn rank(self) -> usize {
        self.rank
    }

    /// How many members there are (`shmem_team_n_pes`).
    #[inline(always)]
    #[role(Accessor)]
    pub fn size(self) -> usize {
        // SAFETY: this PE is a member. Saying so spares `% size` its panic.
        unsafe { core::hint::assert_unchecked(self.size != 0) };
        self.size
    }

    /// The member with this rank.
    ///
    /// # Panics
    /// If there is none.
    #[inline]
    #[track_caller]
    #[role(Accessor)]
    pub fn pe(self, rank: usize) -> Pe {
        self.check_rank(rank);
        // SAFETY: `check_rank` has stopped the PE unless the rank is below the size.
        unsafe { self.member(rank) }
    }

    /// The members, by rank.
    #[inline]
    #[role(Accessor)]
    pub fn pes(self) -> impl DoubleEndedIterator<Item = Pe> + ExactSizeIterator + Clone {
        // SAFETY: each rank is below the size.
        (0..self.size).map(move |rank| unsafe { self.member(rank) })
    }

    /// The rank of `pe`, if it is a member.
    #[inline]
    pub fn rank_of(self, pe: Pe) -> Option<usize> {
        position(pe.number(), self.first, self.stride, self.size)
    }

    /// The rank in `other` of this team's member `rank` (`shmem_team_translate_pe`).
    #[inline]
    #[track_caller]
    pub fn translate(self, rank: usize, other: Team) -> Option<usize> {
        other.rank_of(self.pe(rank))
    }

    /// The team of this one's first `size` members, or `None` on a PE that is not among them.
    ///
    /// # Panics
    /// If `size` is 0 or more than there are.
    #[inline]
    #[track_caller]
    pub fn leading(self, size: usize) -> Option<Team> {
        self.check_rank(size.wrapping_sub(1));
        (self.rank < size).then_some(Self { size, ..self })
    }

    /// The team of the `size` members with ranks `start`, `start + stride` and so on, or `None`
    /// on a PE that is not among them. A negative stride runs backwards.
    ///
    /// # Panics
    /// Unless those are the ranks of `size` different members.
    #[track_caller]
    pub fn split_strided(self, start: usize, stride: isize, size: usize) -> Option<Team> {
        if !self.has_ranks(start, stride, size) {
            let members = self.size;
            fail!(
                "a team of {members} has no {size} members from rank {start} in steps of {stride}"
            )
        }
        let stride = if size == 1 { 1 } else { stride };
        let rank = position(self.rank, start, stride, size)?;
        Some(Self { first: self.pe(start).number(), stride: stride * self.stride, size, rank })
    }

    /// Lays the members out in rows of `columns`, and returns this PE's row and column
    /// (`shmem_team_split_2d`). The last row may be short.
    ///
    /// # Panics
    /// If `columns` is 0.
    #[track_caller]
    pub fn split_2d(self, columns: usize) -> (Team, Team) {
        let columns = columns.min(self.size);
        if columns == 0 {
            fail!("a team cannot be split into rows of 0 columns")
        }
        let (row, column) = (self.rank / columns, self.rank % columns);
        let row_start = self.rank - column;
        let first = |rank| self.pe(rank).number();
        let row_size = columns.min(self.size - row_start);
        let column_size = (self.size - column).div_ceil(columns);
        let column_stride = self.stride * columns as isize;
        (
            Self { first: first(row_start), stride: self.stride, size: row_size, rank: column },
            Self { first: first(column), stride: column_stride, size: column_size, rank: row },
        )
    }

    /// C's active set, if all its PEs exist and this is one of them. It needs no division.
    #[doc(hidden)]
    #[inline]
    pub fn active_set(first: usize, log_stride: u32, size: usize) -> Option<Team> {
        if first == 0 && log_stride == 0 && size == Backend::pe_count() {
            return Some(Self::world());
        }
        core::hint::cold_path();
        let (me, log_stride) = (Backend::my_pe().number(), log_stride.min(usize::BITS - 2));
        let rank = me.checked_sub(first)? >> log_stride;
        let last_rank = (Backend::pe_count() - 1 - first) >> log_stride;
        let is_member = first + (rank << log_stride) == me && rank < size;
        (is_member && size - 1 <= last_rank).then_some(Self {
            first,
            stride: 1 << log_stride,
            size,
            rank,
        })
    }

    /// Whether [`split_strided`](Self::split_strided) takes these arguments.
    #[doc(hidden)]
    pub fn has_ranks(self, start: usize, stride: isize, size: usize) -> bool {
        if size == 1 {
            return start < self.size;
        }
        // These bounds come first so that the product cannot overflow.
        (2..=self.size).contains(&size)
            && (1..self.size).contains(&stride.unsigned_abs())
            && start < self.size
            && start.wrapping_add_signed(stride * (size - 1) as isize) < self.size
    }

    /// # Safety
    /// `rank` is below the size.
    #[inline(always)]
    pub(crate) unsafe fn member(self, rank: usize) -> Pe {
        // SAFETY: the rank is below the size.
        unsafe { self.parts().0.member(rank) }
    }

    /// The team in two halves that travel in registers. In a program that has only the world, the
    /// first is a constant, and its arithmetic folds away.
    #[inline(always)]
    pub(crate) fn parts(self) -> (Members, Ring) {
        let Self { first, stride, rank, .. } = self;
        (Members { first, stride }, Ring { size: self.size(), rank })
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn check_rank(self, rank: usize) {
        #[cold]
        #[inline(never)]
        #[track_caller]
        fn no_such_rank(rank: usize, size: usize) -> ! {
            fail!("this team has no PE of rank {}: its ranks are 0 to {}", rank as isize, size - 1)
        }

        if rank >= self.size {
            no_such_rank(rank, self.size)
        }
    }
}

/// The index of `number` among the `size` numbers `first`, `first + stride` and so on.
fn position(number: usize, first: usize, stride: isize, size: usize) -> Option<usize> {
    let offset = number.wrapping_sub(first) as isize;
    let index = offset.checked_div(stride)?;
    let is_among_them = index * stride == offset && (index as usize) < size;
    is_among_them.then_some(index as usize)
}

impl Shmem {
    /// The team of all PEs.
    #[inline(always)]
    #[role(Accessor)]
    pub fn world(self) -> Team {
        Team::world()
    }
}
