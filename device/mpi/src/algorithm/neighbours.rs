//! The collectives among neighbours on a Cartesian communicator.

use eshmem::__private::module_role;
use eshmem::message::raw::RawCommunicator;

use super::collective::Blocks;
use super::plan::{Plan, Turn};
use crate::base::error::Result;
use crate::object::comm::Comm;
use crate::object::grid::{Axis, shifted};

module_role!(Collective);

/// Swaps a block with each neighbour: the one before and then the one after, on each axis.
///
/// In a turn all ranks send the same way. So where a periodic axis is so short that one rank is
/// both neighbours, its two blocks still reach the right sides.
pub struct Neighbours<Outgoing, Incoming> {
    axes: &'static [Axis],
    outgoing: Outgoing,
    incoming: Incoming,
}

/// How many blocks there are on each side. Those beyond the grid's edge count too.
pub fn block_count(comm: &Comm) -> Result<usize> {
    Ok(2 * comm.grid.get().axes()?.len())
}

impl<Outgoing: Blocks, Incoming: Blocks> Neighbours<Outgoing, Incoming> {
    #[inline(always)]
    pub fn new(comm: &Comm, outgoing: Outgoing, incoming: Incoming) -> Result<Self> {
        Ok(Self { axes: comm.grid.get().axes()?, outgoing, incoming })
    }
}

// SAFETY: a place on the grid is a member's rank, and the buffers are the blocks.
unsafe impl<Outgoing: Blocks, Incoming: Blocks> Plan for Neighbours<Outgoing, Incoming> {
    #[inline(always)]
    unsafe fn turn(&mut self, members: &RawCommunicator, index: usize) -> Result<Turn> {
        if index == 2 * self.axes.len() {
            return Ok(Turn::End);
        }
        let distance = if index.is_multiple_of(2) { -1 } else { 1 };
        let neighbour = |distance| shifted(self.axes, index / 2, members.rank(), distance);
        let (data, buffer) = ((self.outgoing)(index)?, (self.incoming)(index ^ 1)?);
        Ok(match (neighbour(distance), neighbour(-distance)) {
            (Some(to), Some(from)) => Turn::Exchange { to, data, from, buffer },
            (Some(to), None) => Turn::Send(to, data),
            (None, Some(from)) => Turn::Receive(from, buffer),
            (None, None) => Turn::Skip,
        })
    }
}
