//! Cartesian communicators. Ranks keep their order, so a grid of the mesh's shape lies on it.

use core::ffi::c_int;
use core::num::NonZero;

use crate::comm::Handle;
use crate::error::{Error, Result, ensure};
use crate::group::Group;
use crate::{PROC_NULL, UNDEFINED, allocate, array, give, release};

/// `MPI_CART`.
const CARTESIAN: c_int = 1;

#[derive(Clone, Copy)]
struct Axis {
    length: NonZero<usize>,
    is_periodic: bool,
}

/// A communicator's axes, which are null if it is not Cartesian.
#[derive(Clone, Copy)]
pub struct Grid {
    axes: *mut Axis,
    count: usize,
}

impl Grid {
    pub const NONE: Self = Self { axes: core::ptr::null_mut(), count: 0 };

    unsafe fn of(axes: impl Iterator<Item = Axis> + Clone) -> Result<Self> {
        let count = axes.clone().count();
        let grid = Self { axes: allocate(count * size_of::<Axis>())?, count };
        axes.enumerate().for_each(|(index, axis)| grid.axes.add(index).write(axis));
        Ok(grid)
    }

    unsafe fn axes<'a>(self) -> Result<&'a [Axis]> {
        ensure(!self.axes.is_null(), Error::Topology)?;
        Ok(core::slice::from_raw_parts(self.axes, self.count))
    }

    /// A copy with the axes whose index is `wanted`.
    pub unsafe fn keep(self, wanted: impl Fn(usize) -> bool + Clone) -> Result<Self> {
        let Ok(axes) = self.axes() else { return Ok(Self::NONE) };
        Self::of(
            axes.iter().enumerate().filter(move |(index, _)| wanted(*index)).map(|(_, &axis)| axis),
        )
    }

    pub unsafe fn free(self) {
        release(self.axes);
    }
}

impl Axis {
    /// The place on it, unless that lies off its end.
    fn place(self, coordinate: c_int) -> Option<usize> {
        let rest = coordinate.unsigned_abs() as usize % self.length;
        let place = if coordinate < 0 && rest != 0 { self.length.get() - rest } else { rest };
        (self.is_periodic || place == coordinate as usize).then_some(place)
    }
}

/// The coordinate of `rank` on the axis `index`, and how far apart neighbours' ranks are on it.
#[inline(never)]
fn locate(axes: &[Axis], index: usize, mut rank: usize) -> (usize, usize) {
    let (mut coordinate, mut step, mut length) = (0, 1, 1);
    for axis in axes.iter().skip(index).rev() {
        (coordinate, rank) = (rank % axis.length, rank / axis.length);
        (step, length) = (step * length, axis.length.get());
    }
    (coordinate, step)
}

unsafe fn give_coordinates(axes: &[Axis], rank: usize, most: c_int, to: *mut c_int) -> Result {
    ensure(most >= axes.len() as c_int, Error::Argument)?;
    (0..axes.len()).try_for_each(|index| give(to.add(index), locate(axes, index, rank).0 as c_int))
}

/// Fills the `slots` that are 0, of which there are `free`, with falling factors of `product`, none
/// above `most`. The first is as small as it can be, and so on.
fn factorise(slots: &mut [c_int], free: usize, product: u32, most: u32) -> bool {
    let unfilled = slots.iter().position(|&slot| slot == 0);
    let Some((slot, rest)) = unfilled.and_then(|first| slots.get_mut(first..)?.split_first_mut())
    else {
        return product == 1;
    };
    let is_enough = |factor: &u32| factor.saturating_pow(free as u32) >= product;
    let factors = (1..=most.min(product)).filter(|&factor| product.is_multiple_of(factor));
    let mut factors = factors.filter(is_enough);
    let found = factors.find(|&factor| factorise(rest, free - 1, product / factor.max(1), factor));
    found.inspect(|&factor| *slot = factor as c_int).is_some()
}

functions! {
    fn MPI_Dims_create(size: c_int, count: c_int, lengths: *mut c_int) {
        let given = array(lengths, count).or(Err(Error::Dimensions))?;
        ensure(size > 0 && given.iter().all(|&length| length >= 0), Error::Dimensions)?;
        let fixed = given.iter().fold(1u32, |fixed, &length| fixed.saturating_mul(length.max(1) as u32));
        let free = given.iter().filter(|&&length| length == 0).count();
        let slots = if count == 0 { &mut [] } else { core::slice::from_raw_parts_mut(lengths, count as usize) };
        let product = size as u32 / fixed.max(1);
        ensure((size as u32).is_multiple_of(fixed) && factorise(slots, free, product, product), Error::Dimensions)?
    }

    fn MPI_Cart_create(
        comm: Handle, count: c_int, lengths: *const c_int, periods: *const c_int, _reorder: c_int, new: *mut Handle
    ) in comm {
        let (old, lengths) = (comm.get()?, array(lengths, count).or(Err(Error::Dimensions))?);
        ensure(lengths.iter().all(|&length| length > 0), Error::Dimensions)?;
        let size = lengths.iter().fold(1usize, |size, &length| size.saturating_mul(length as usize));
        ensure(size <= old.members.size(), Error::Topology)?;
        let axes = lengths.iter().zip(array(periods, count)?).filter_map(|(&length, &period)| {
            Some(Axis { length: NonZero::new(length as usize)?, is_periodic: period != 0 })
        });
        let made = old.derive(Group::of(old.pes().take(size))?)?;
        if let Some(made) = made.0.as_mut() {
            made.grid = Grid::of(axes)?;
        }
        give(new, made)?
    }

    fn MPI_Cart_sub(comm: Handle, remains: *const c_int, new: *mut Handle) in comm {
        let old = comm.get()?;
        let axes = old.grid.axes()?;
        let remains = array(remains, axes.len() as c_int)?;
        let is_kept = |index| remains.get(index).is_some_and(|&remains| remains != 0);
        // The rank with the kept coordinates set to 0 is the same throughout the subgrid.
        let dropped = (0..axes.len()).filter(|&index| !is_kept(index));
        let places = dropped.map(|index| locate(axes, index, old.members.rank()));
        let made = old.split(places.map(|(coordinate, step)| coordinate * step).sum::<usize>() as c_int, 0)?;
        (*made.0).grid = old.grid.keep(is_kept)?;
        give(new, made)?
    }

    fn MPI_Topo_test(comm: Handle, kind: *mut c_int) in comm {
        give(kind, if comm.get()?.grid.axes().is_ok() { CARTESIAN } else { UNDEFINED })?
    }

    fn MPI_Cartdim_get(comm: Handle, count: *mut c_int) in comm {
        give(count, comm.get()?.grid.axes()?.len() as c_int)?
    }

    fn MPI_Cart_get(comm: Handle, most: c_int, lengths: *mut c_int, periods: *mut c_int, coordinates: *mut c_int) in comm {
        let axes = comm.get()?.grid.axes()?;
        give_coordinates(axes, comm.get()?.members.rank(), most, coordinates)?;
        for (index, axis) in axes.iter().enumerate() {
            give(lengths.add(index), axis.length.get() as c_int)?;
            give(periods.add(index), axis.is_periodic.into())?;
        }
    }

    fn MPI_Cart_coords(comm: Handle, rank: c_int, most: c_int, coordinates: *mut c_int) in comm {
        ensure((rank as usize) < comm.get()?.members.size(), Error::Rank)?;
        give_coordinates(comm.get()?.grid.axes()?, rank as usize, most, coordinates)?
    }

    fn MPI_Cart_rank(comm: Handle, coordinates: *const c_int, result: *mut c_int) in comm {
        let (axes, mut rank) = (comm.get()?.grid.axes()?, 0);
        for (axis, &coordinate) in axes.iter().zip(array(coordinates, axes.len() as c_int)?) {
            rank = rank * axis.length.get() + axis.place(coordinate).ok_or(Error::Argument)?;
        }
        give(result, rank as c_int)?
    }

    fn MPI_Cart_shift(comm: Handle, index: c_int, distance: c_int, source: *mut c_int, destination: *mut c_int) in comm {
        let (axes, rank) = (comm.get()?.grid.axes()?, comm.get()?.members.rank());
        let axis = axes.get(index as usize).ok_or(Error::Dimensions)?;
        let (coordinate, step) = locate(axes, index as usize, rank);
        for (result, distance) in [(source, distance.wrapping_neg()), (destination, distance)] {
            let place = axis.place(distance.wrapping_add(coordinate as c_int));
            give(result, place.map_or(PROC_NULL, |place| (rank - coordinate * step + place * step) as c_int))?;
        }
    }
}
