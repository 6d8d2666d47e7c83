//! Groups.

use core::cell::Cell;
use core::ffi::c_int;

use crate::base::argument::{InOut, Out, array, required};
use crate::base::error::Error;
use crate::base::{PROC_NULL, UNDEFINED};
use crate::object::group::Selection::{Exclude, Include};
use crate::object::group::{Group, compare, filter, own_rank_in, rank_in};

fn or_undefined(rank: Option<usize>) -> c_int {
    rank.map_or(UNDEFINED, |rank| rank as c_int)
}

functions! {
    fn MPI_Group_size(group: Group, size: Out<c_int>) {
        size.set(group.pes()?.len() as c_int)?
    }

    fn MPI_Group_rank(group: Group, rank: Out<c_int>) {
        rank.set(or_undefined(own_rank_in(group.pes()?)))?
    }

    fn MPI_Group_translate_ranks(
        from: Group, count: c_int, ranks: *const Cell<c_int>, to: Group,
        results: Out<c_int>
    ) {
        let (from, to) = (from.pes()?, to.pes()?);
        // SAFETY: the program passes `count` ranks. As cells, they may be the results too.
        for (index, rank) in unsafe { array(ranks, count)? }.iter().enumerate() {
            let translated = match rank.get() {
                PROC_NULL => PROC_NULL,
                rank => or_undefined(rank_in(to, *from.get(rank as usize).ok_or(Error::Rank)?)),
            };
            // SAFETY: the program gives room for `count` results.
            unsafe { results.set_nth(index, translated)? };
        }
    }

    fn MPI_Group_compare(first: Group, second: Group, result: Out<c_int>) {
        result.set(compare(first.pes()?.iter().copied(), second.pes()?.iter().copied()))?
    }

    fn MPI_Group_union(first: Group, second: Group, new: Out<Group>) {
        let (first, second) = (first.pes()?, second.pes()?);
        new.set(Group::of(first.iter().copied().chain(filter(second, Exclude, first)))?)?
    }

    fn MPI_Group_intersection(first: Group, second: Group, new: Out<Group>) {
        new.set(Group::of(filter(first.pes()?, Include, second.pes()?))?)?
    }

    fn MPI_Group_difference(first: Group, second: Group, new: Out<Group>) {
        new.set(Group::of(filter(first.pes()?, Exclude, second.pes()?))?)?
    }

    fn MPI_Group_incl(group: Group, count: c_int, ranks: *const c_int, new: Out<Group>) {
        // SAFETY: the program passes `count` ranks.
        new.set(group.select(Include, unsafe { array(ranks, count)? }.iter().copied())?)?
    }

    fn MPI_Group_excl(group: Group, count: c_int, ranks: *const c_int, new: Out<Group>) {
        // SAFETY: the program passes `count` ranks.
        new.set(group.select(Exclude, unsafe { array(ranks, count)? }.iter().copied())?)?
    }

    fn MPI_Group_range_incl(
        group: Group, count: c_int, ranges: *const [c_int; 3], new: Out<Group>
    ) {
        // SAFETY: the program passes `count` ranges.
        new.set(group.select_ranges(Include, unsafe { array(ranges, count)? })?)?
    }

    fn MPI_Group_range_excl(
        group: Group, count: c_int, ranges: *const [c_int; 3], new: Out<Group>
    ) {
        // SAFETY: the program passes `count` ranges.
        new.set(group.select_ranges(Exclude, unsafe { array(ranges, count)? })?)?
    }

    fn MPI_Group_free(variable: InOut<Group>) {
        let variable = required(variable)?;
        variable.get().pes()?;
        // SAFETY: the program gives up the group, and a communicator keeps a copy of its own.
        unsafe { variable.replace(Group::NULL).free() }
    }
}
