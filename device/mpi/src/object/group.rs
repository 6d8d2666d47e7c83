//! Groups: lists of PE numbers.

use core::ffi::c_int;

use eshmem::__private::SHMEM;

use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};

pub const IDENTICAL: c_int = 0;
pub const CONGRUENT: c_int = 1;
const SIMILAR: c_int = 2;
const UNEQUAL: c_int = 3;

/// `size` PE numbers follow it, each a `u16`.
#[repr(C)]
struct Header {
    size: usize,
}

/// `MPI_Group`. It is null or live.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Group(*const Header);

/// It is `mut` because C declares it so. Nothing writes it.
#[unsafe(export_name = "__eshmem_mpi_empty_group")]
static mut EMPTY: Header = Header { size: 0 };

/// Whether a new group has the members that are named, or all the others.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    Include,
    Exclude,
}

impl Group {
    pub const NULL: Self = Self(core::ptr::null());

    pub fn of(pes: impl Iterator<Item = u16> + Clone) -> Result<Self> {
        let size = pes.clone().count();
        if size == 0 {
            return Ok(Self(&raw const EMPTY));
        }
        let header = allocate::<Header>(size_of::<Header>() + size * size_of::<u16>())?;
        // SAFETY: the block has room for the header, and for as many numbers as `pes` gave above.
        unsafe {
            header.write(Header { size });
            let members = header.add(1).cast::<u16>();
            pes.enumerate().for_each(|(rank, pe)| members.add(rank).write(pe));
        }
        settle(header);
        Ok(Self(header))
    }

    /// The members' PE numbers, by rank. They stay until [`free`](Self::free).
    pub fn pes(self) -> Result<&'static [u16]> {
        // SAFETY: a group that is not null is live, and `of` wrote `size` numbers after its header.
        unsafe {
            let size = self.0.as_ref().ok_or(Error::Group)?.size;
            Ok(core::slice::from_raw_parts(self.0.add(1).cast(), size))
        }
    }

    /// # Safety
    /// Neither a copy of the handle nor its [`pes`](Self::pes) is used again.
    pub unsafe fn free(self) {
        if self.0 != &raw const EMPTY {
            // SAFETY: every other group is null, or `of` allocated it.
            unsafe { deallocate(self.0) }
        }
    }

    /// The members with these `ranks`, or all the others.
    pub fn select(
        self,
        selection: Selection,
        ranks: impl Iterator<Item = c_int> + Clone,
    ) -> Result<Self> {
        let pes = self.pes()?;
        ensure(ranks.clone().all(|rank| (rank as usize) < pes.len()), Error::ListedRank)?;
        // SAFETY: each rank is below the length. The group is new.
        unsafe {
            Self::of(ranks.map(|rank| *pes.get_unchecked(rank as usize)))?.within(pes, selection)
        }
    }

    /// This group or the rest of `pes`, unless it names a member twice.
    ///
    /// # Safety
    /// The caller has the only handle, and does not use it again.
    #[inline(never)]
    unsafe fn within(self, pes: &[u16], selection: Selection) -> Result<Self> {
        let named = self.pes()?;
        let is_first = |(rank, &pe)| rank_in(named, pe) == Some(rank);
        let others = match selection {
            _ if !named.iter().enumerate().all(is_first) => Err(Error::ListedRank),
            Selection::Include => return Ok(self),
            Selection::Exclude => Self::of(filter(pes, Selection::Exclude, named)),
        };
        // SAFETY: this is the only handle, and `others` has its own copy of the numbers.
        unsafe { self.free() };
        others
    }

    /// [`select`](Self::select), with the ranks given as first, last and step.
    pub fn select_ranges(self, selection: Selection, ranges: &[[c_int; 3]]) -> Result<Self> {
        ensure(ranges.iter().all(|&[.., step]| step != 0), Error::Step)?;
        let ranks = ranges.iter().flat_map(|&[first, last, step]| {
            let all = core::iter::successors(Some(first), move |rank| rank.checked_add(step));
            all.take_while(move |&rank| if step > 0 { rank <= last } else { rank >= last })
        });
        self.select(selection, ranks)
    }
}

pub fn rank_in(pes: &[u16], pe: u16) -> Option<usize> {
    pes.iter().position(|&member| member == pe)
}

pub fn own_rank_in(pes: &[u16]) -> Option<usize> {
    rank_in(pes, SHMEM.my_pe().number() as u16)
}

/// The members of `pes` that are in `other`, or those that are not.
pub fn filter<'a>(
    pes: &'a [u16],
    selection: Selection,
    other: &'a [u16],
) -> impl Iterator<Item = u16> + Clone + 'a {
    let includes = selection == Selection::Include;
    pes.iter().copied().filter(move |&pe| rank_in(other, pe).is_some() == includes)
}

pub fn compare<Pes: Iterator<Item = u16> + Clone>(first: Pes, second: Pes) -> c_int {
    let is_in_first = |pe| first.clone().any(|member| member == pe);
    if first.clone().eq(second.clone()) {
        IDENTICAL
    } else if first.clone().count() == second.clone().count() && second.clone().all(is_in_first) {
        SIMILAR
    } else {
        UNEQUAL
    }
}
