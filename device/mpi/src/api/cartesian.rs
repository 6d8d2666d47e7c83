//! Cartesian communicators.

use core::ffi::c_int;
use core::num::NonZero;

use crate::algorithm::context::{create, split};
use crate::base::argument::{Out, array};
use crate::base::error::{Error, Result, ensure};
use crate::base::{PROC_NULL, UNDEFINED};
use crate::object::comm::CommHandle;
use crate::object::grid::{Axis, Grid, factorise, locate, shifted};

/// `MPI_CART`.
const CARTESIAN: c_int = 1;

#[inline(always)]
fn axes_of(comm: CommHandle) -> Result<&'static [Axis]> {
    comm.get()?.grid.get().axes()
}

/// # Safety
/// `to` is null, or has room for `most` coordinates.
unsafe fn give_coordinates(axes: &[Axis], rank: usize, most: c_int, to: Out<c_int>) -> Result {
    ensure(most >= axes.len() as c_int, Error::ShortArray)?;
    (0..axes.len()).try_for_each(|index| {
        let (coordinate, _) = locate(axes, index, rank);
        // SAFETY: `index` is below `most`.
        unsafe { to.set_nth(index, coordinate as c_int) }
    })
}

functions! {
    fn MPI_Dims_create(size: c_int, count: c_int, lengths: *mut c_int) {
        // SAFETY: the program passes `count` lengths.
        let given = unsafe { array(lengths, count) }.or(Err(Error::Dimensions))?;
        ensure(size > 0 && given.iter().all(|&length| length >= 0), Error::Dimensions)?;
        let set = given.iter().map(|&length| length.max(1) as u32);
        let fixed = set.fold(1, u32::saturating_mul);
        let free = given.iter().filter(|&&length| length == 0).count();
        let slots = match given.len() {
            0 => &mut [],
            // SAFETY: these are the same lengths, which may be written. `given` is not used again.
            count => unsafe { core::slice::from_raw_parts_mut(lengths, count) },
        };
        ensure((size as u32).is_multiple_of(fixed), Error::Dimensions)?;
        let product = size as u32 / fixed.max(1);
        ensure(factorise(slots, free, product, product), Error::Dimensions)?
    }

    fn MPI_Cart_create(
        comm: CommHandle, count: c_int, lengths: *const c_int, periods: *const c_int,
        _reorder: c_int, new: Out<CommHandle>
    ) in comm {
        let old = comm.get()?;
        // SAFETY: the program passes `count` lengths.
        let lengths = unsafe { array(lengths, count) }.or(Err(Error::Dimensions))?;
        ensure(lengths.iter().all(|&length| length > 0), Error::Dimensions)?;
        let size = lengths.iter().map(|&length| length as usize).fold(1, usize::saturating_mul);
        ensure(size <= old.members.size(), Error::Topology)?;
        // SAFETY: the program passes `count` periods.
        let periods = unsafe { array(periods, count)? };
        let axes = lengths.iter().zip(periods).filter_map(|(&length, &period)| {
            Some(Axis { length: NonZero::new(length as usize)?, is_periodic: period != 0 })
        });
        // SAFETY: each PE is a member of `old`.
        let made = unsafe { create(old, old.pes().take(size))? };
        if let Ok(made) = made.get() {
            made.grid.set(Grid::of(axes)?);
        }
        new.set(made)?
    }

    fn MPI_Cart_sub(comm: CommHandle, remains: *const c_int, new: Out<CommHandle>) in comm {
        let (old, axes) = (comm.get()?, axes_of(comm)?);
        // SAFETY: the program passes a flag for each axis.
        let remains = unsafe { array(remains, axes.len() as c_int)? };
        let is_kept = |index| remains.get(index).is_some_and(|&remains| remains != 0);
        // The rank with the kept coordinates set to 0 is the same throughout the subgrid.
        let dropped = (0..axes.len()).filter(|&index| !is_kept(index));
        let places = dropped.map(|index| locate(axes, index, old.members.rank()));
        let color: usize = places.map(|(coordinate, step)| coordinate * step).sum();
        let made = split(old, color as c_int, 0)?;
        made.get()?.grid.set(old.grid.get().keep(is_kept)?);
        new.set(made)?
    }

    fn MPI_Topo_test(comm: CommHandle, kind: Out<c_int>) in comm {
        kind.set(if comm.get()?.grid.get().axes().is_ok() { CARTESIAN } else { UNDEFINED })?
    }

    fn MPI_Cartdim_get(comm: CommHandle, count: Out<c_int>) in comm {
        count.set(axes_of(comm)?.len() as c_int)?
    }

    fn MPI_Cart_get(
        comm: CommHandle, most: c_int, lengths: Out<c_int>, periods: Out<c_int>,
        coordinates: Out<c_int>
    ) in comm {
        let axes = axes_of(comm)?;
        // SAFETY: the program gives room for `most` in each array, and `give_coordinates` fails
        // if there are more axes than that.
        unsafe {
            give_coordinates(axes, comm.members()?.rank(), most, coordinates)?;
            for (index, axis) in axes.iter().enumerate() {
                lengths.set_nth(index, axis.length.get() as c_int)?;
                periods.set_nth(index, axis.is_periodic.into())?;
            }
        }
    }

    fn MPI_Cart_coords(
        comm: CommHandle, rank: c_int, most: c_int, coordinates: Out<c_int>
    ) in comm {
        ensure((rank as usize) < comm.members()?.size(), Error::Rank)?;
        // SAFETY: the program gives room for `most` coordinates.
        unsafe { give_coordinates(axes_of(comm)?, rank as usize, most, coordinates)? }
    }

    fn MPI_Cart_rank(comm: CommHandle, coordinates: *const c_int, result: Out<c_int>) in comm {
        let axes = axes_of(comm)?;
        // SAFETY: the program passes a coordinate for each axis.
        let coordinates = unsafe { array(coordinates, axes.len() as c_int)? };
        let mut rank = 0;
        for (axis, &coordinate) in axes.iter().zip(coordinates) {
            rank = rank * axis.length.get() + axis.place(coordinate).ok_or(Error::Coordinate)?;
        }
        result.set(rank as c_int)?
    }

    fn MPI_Cart_shift(
        comm: CommHandle, index: c_int, distance: c_int, source: Out<c_int>, destination: Out<c_int>
    ) in comm {
        let (axes, rank) = (axes_of(comm)?, comm.members()?.rank());
        ensure((index as usize) < axes.len(), Error::Dimensions)?;
        for (result, distance) in [(source, distance.wrapping_neg()), (destination, distance)] {
            let neighbour = shifted(axes, index as usize, rank, distance);
            result.set(neighbour.map_or(PROC_NULL, |rank| rank as c_int))?;
        }
    }
}
