//! Groups: lists of PE numbers.

use core::ffi::c_int;

use eshmem::__private::SHMEM;

use crate::error::{Error, Result, ensure};
use crate::{PROC_NULL, UNDEFINED, allocate, array, give, release, variable};

pub const IDENTICAL: c_int = 0;
pub const CONGRUENT: c_int = 1;
const SIMILAR: c_int = 2;
const UNEQUAL: c_int = 3;

/// Its PE numbers follow it.
#[repr(C)]
pub struct Group {
    size: usize,
}

/// `MPI_Group`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Handle(*const Group);

#[unsafe(export_name = "__eshmem_mpi_empty_group")]
static mut EMPTY: Group = Group { size: 0 };

impl Group {
    pub unsafe fn of(pes: impl Iterator<Item = u16> + Clone) -> Result<Handle> {
        let size = pes.clone().count();
        if size == 0 {
            return Ok(Handle(&raw const EMPTY));
        }
        let group = allocate::<Self>(size_of::<Self>() + size * size_of::<u16>())?;
        group.write(Self { size });
        pes.enumerate().for_each(|(rank, pe)| group.add(1).cast::<u16>().add(rank).write(pe));
        Ok(Handle(group))
    }

    pub fn rank_in(pes: &[u16], pe: u16) -> Option<usize> {
        pes.iter().position(|&member| member == pe)
    }
}

impl Handle {
    pub const NULL: Self = Self(core::ptr::null());

    pub unsafe fn get<'a>(self) -> Result<&'a [u16]> {
        let size = self.0.as_ref().ok_or(Error::Group)?.size;
        Ok(core::slice::from_raw_parts(self.0.add(1).cast(), size))
    }

    pub unsafe fn free(self) {
        if self.0 != &raw const EMPTY {
            release(self.0);
        }
    }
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

/// The members of `pes` that are in `other`, or those that are not.
fn those<'a>(
    pes: &'a [u16],
    are_in: bool,
    other: &'a [u16],
) -> impl Iterator<Item = u16> + Clone + 'a {
    pes.iter().copied().filter(move |&pe| Group::rank_in(other, pe).is_some() == are_in)
}

/// The members of `group` with these `ranks`, or else all the others.
unsafe fn pick(
    group: Handle,
    ranks: impl Iterator<Item = c_int> + Clone,
    includes: bool,
) -> Result<Handle> {
    let pes = group.get()?;
    for (index, rank) in ranks.clone().enumerate() {
        let is_repeated = ranks.clone().take(index).any(|earlier| earlier == rank);
        ensure((rank as usize) < pes.len() && !is_repeated, Error::Rank)?;
    }
    let picked = Group::of(ranks.filter_map(|rank| pes.get(rank as usize).copied()))?;
    if includes {
        return Ok(picked);
    }
    let others = Group::of(those(pes, false, picked.get()?));
    picked.free();
    others
}

unsafe fn pick_ranges(group: Handle, ranges: &[[c_int; 3]], includes: bool) -> Result<Handle> {
    ensure(ranges.iter().all(|&[.., step]| step != 0), Error::Argument)?;
    let ranks = ranges.iter().flat_map(|&[first, last, step]| {
        let all = core::iter::successors(Some(first), move |rank| rank.checked_add(step));
        all.take_while(move |&rank| if step > 0 { rank <= last } else { rank >= last })
    });
    pick(group, ranks, includes)
}

fn or_undefined(rank: Option<usize>) -> c_int {
    rank.map_or(UNDEFINED, |rank| rank as c_int)
}

functions! {
    fn MPI_Group_size(group: Handle, size: *mut c_int) {
        give(size, group.get()?.len() as c_int)?
    }

    fn MPI_Group_rank(group: Handle, rank: *mut c_int) {
        give(rank, or_undefined(Group::rank_in(group.get()?, SHMEM.my_pe().number() as u16)))?
    }

    fn MPI_Group_translate_ranks(from: Handle, count: c_int, ranks: *const c_int, to: Handle, results: *mut c_int) {
        let (from, to) = (from.get()?, to.get()?);
        for index in 0..array(ranks, count)?.len() {
            let translated = match *ranks.add(index) {
                PROC_NULL => PROC_NULL,
                rank => or_undefined(Group::rank_in(to, *from.get(rank as usize).ok_or(Error::Rank)?)),
            };
            give(results.add(index), translated)?;
        }
    }

    fn MPI_Group_compare(first: Handle, second: Handle, result: *mut c_int) {
        give(result, compare(first.get()?.iter().copied(), second.get()?.iter().copied()))?
    }

    fn MPI_Group_union(first: Handle, second: Handle, new: *mut Handle) {
        let (first, second) = (first.get()?, second.get()?);
        give(new, Group::of(first.iter().copied().chain(those(second, false, first)))?)?
    }

    fn MPI_Group_intersection(first: Handle, second: Handle, new: *mut Handle) {
        give(new, Group::of(those(first.get()?, true, second.get()?))?)?
    }

    fn MPI_Group_difference(first: Handle, second: Handle, new: *mut Handle) {
        give(new, Group::of(those(first.get()?, false, second.get()?))?)?
    }

    fn MPI_Group_incl(group: Handle, count: c_int, ranks: *const c_int, new: *mut Handle) {
        give(new, pick(group, array(ranks, count)?.iter().copied(), true)?)?
    }

    fn MPI_Group_excl(group: Handle, count: c_int, ranks: *const c_int, new: *mut Handle) {
        give(new, pick(group, array(ranks, count)?.iter().copied(), false)?)?
    }

    fn MPI_Group_range_incl(group: Handle, count: c_int, ranges: *const [c_int; 3], new: *mut Handle) {
        give(new, pick_ranges(group, array(ranges, count)?, true)?)?
    }

    fn MPI_Group_range_excl(group: Handle, count: c_int, ranges: *const [c_int; 3], new: *mut Handle) {
        give(new, pick_ranges(group, array(ranges, count)?, false)?)?
    }

    fn MPI_Group_free(place: *mut Handle) {
        let group = variable(place)?;
        group.get()?;
        core::mem::replace(group, Handle::NULL).free()
    }
}
