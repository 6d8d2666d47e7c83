//! Cartesian topologies. Ranks keep their order, so a grid of the mesh's shape lies on it.

use core::ffi::c_int;
use core::num::NonZero;

use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};

#[derive(Clone, Copy)]
pub struct Axis {
    pub length: NonZero<usize>,
    pub is_periodic: bool,
}

/// A communicator's axes, which are null if it is not Cartesian.
#[derive(Clone, Copy)]
pub struct Grid {
    axes: *mut Axis,
    count: usize,
}

impl Grid {
    pub const NONE: Self = Self { axes: core::ptr::null_mut(), count: 0 };

    pub fn of(axes: impl Iterator<Item = Axis> + Clone) -> Result<Self> {
        let count = axes.clone().count();
        let block = allocate::<Axis>(count * size_of::<Axis>())?;
        // SAFETY: the block has room for as many axes as `axes` gave above.
        axes.enumerate().for_each(|(index, axis)| unsafe { block.add(index).write(axis) });
        settle(block);
        Ok(Self { axes: block, count })
    }

    /// They stay until [`free`](Self::free).
    pub fn axes(self) -> Result<&'static [Axis]> {
        ensure(!self.axes.is_null(), Error::Topology)?;
        // SAFETY: `of` wrote `count` axes there.
        Ok(unsafe { core::slice::from_raw_parts(self.axes, self.count) })
    }

    /// A copy with the axes whose index is `wanted`.
    pub fn keep(self, wanted: impl Fn(usize) -> bool + Clone) -> Result<Self> {
        let Ok(axes) = self.axes() else { return Ok(Self::NONE) };
        let kept = axes.iter().enumerate().filter(move |&(index, _)| wanted(index));
        Self::of(kept.map(|(_, &axis)| axis))
    }

    /// # Safety
    /// Neither a copy of the grid nor its axes are used again.
    pub unsafe fn free(self) {
        // SAFETY: the axes are null, or `of` allocated them.
        unsafe { deallocate(self.axes) }
    }
}

impl Axis {
    /// The place on it, unless that lies off its end.
    pub fn place(self, coordinate: c_int) -> Option<usize> {
        let rest = coordinate.unsigned_abs() as usize % self.length;
        let place = if coordinate < 0 && rest != 0 { self.length.get() - rest } else { rest };
        (self.is_periodic || place == coordinate as usize).then_some(place)
    }
}

/// The coordinate of `rank` on the axis `index`, and how far apart neighbours' ranks are on it.
#[inline(never)]
pub fn locate(axes: &[Axis], index: usize, mut rank: usize) -> (usize, usize) {
    let (mut coordinate, mut step, mut length) = (0, 1, 1);
    for axis in axes.iter().skip(index).rev() {
        (coordinate, rank) = (rank % axis.length, rank / axis.length);
        (step, length) = (step * length, axis.length.get());
    }
    (coordinate, step)
}

/// The rank that lies `distance` after `rank` on the axis `index`, if the grid has one.
#[inline(never)]
pub fn shifted(axes: &[Axis], index: usize, rank: usize, distance: c_int) -> Option<usize> {
    let (coordinate, step) = locate(axes, index, rank);
    let place = axes.get(index)?.place(distance.wrapping_add(coordinate as c_int))?;
    Some(rank.wrapping_add(place.wrapping_sub(coordinate).wrapping_mul(step)))
}

/// Fills the `slots` that are 0, of which there are `free`, with falling factors of `product`, none
/// above `most`. The first is as small as it can be, and so on.
pub fn factorise(slots: &mut [c_int], free: usize, product: u32, most: u32) -> bool {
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
