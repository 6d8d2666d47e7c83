//! The collectives that only move data. Each block goes straight from its sender to its place.

use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem::message::raw::{self, Buffer, RawCommunicator, Schedule};

use super::plan::{Plan, Turn, carry_out, run};
use super::point_to_point::packed;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::Scratch;
use crate::object::comm::Comm;

module_role!(Collective);

/// Gives a member's block by its rank. Collectives with a root ask for each once, in rank order.
pub trait Blocks: Fn(usize) -> Result<Buffer> {}

impl<F: Fn(usize) -> Result<Buffer>> Blocks for F {}

/// The [`Blocks`] of the blocking calls, which therefore share their code.
pub type BlockOf<'a> = &'a dyn Fn(usize) -> Result<Buffer>;

#[inline(always)]
pub fn check_root(members: &RawCommunicator, root: c_int) -> Result<usize> {
    ensure((root as usize) < members.size(), Error::Root)?;
    Ok(root as usize)
}

#[inline(always)]
pub fn barrier(comm: &Comm) -> Result {
    if comm.is_everyone() {
        raw::barrier();
        return Ok(());
    }
    // SAFETY: a barrier has no buffers.
    unsafe { run(&Schedule::barrier(&comm.members)) }
}

/// Which way the blocks of a collective with a root go.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Gather,
    Scatter,
}

pub struct Rooted<B> {
    pub way: Way,
    /// It is `None` if the root's block is in place.
    pub own: Option<Buffer>,
    /// Only the root asks for them.
    pub blocks: B,
    pub root: c_int,
}

// SAFETY: `begin` checks the root, and every other rank is below the size.
unsafe impl<B: Blocks> Plan for Rooted<B> {
    #[inline(always)]
    fn begin(&mut self, comm: &Comm) -> Result {
        let is_root = check_root(&comm.members, self.root)? == comm.members.rank();
        ensure(is_root || self.own.is_some(), Error::InPlace)
    }

    #[inline(always)]
    unsafe fn turn(&mut self, members: &RawCommunicator, index: usize) -> Result<Turn> {
        let (root, gathers) = (self.root as usize, self.way == Way::Gather);
        let is_root = members.rank() == root;
        if index == if is_root { members.size() } else { 1 } {
            return Ok(Turn::End);
        }
        let (peer, block) = match self.own {
            Some(own) if !is_root => (root, own),
            _ => (index, (self.blocks)(index)?),
        };
        Ok(match self.own {
            _ if peer != members.rank() && is_root == gathers => Turn::Receive(peer, block),
            _ if peer != members.rank() => Turn::Send(peer, block),
            Some(own) => {
                let (data, buffer) = if gathers { (own, block) } else { (block, own) };
                Turn::Copy { data, buffer }
            }
            None => Turn::Skip,
        })
    }
}

/// Has every pair of ranks swap blocks. In each turn all ranks have different partners.
pub struct AllToAll<Outgoing, Incoming> {
    /// There are none if the blocks are swapped in place.
    outgoing: Option<Outgoing>,
    incoming: Incoming,
    /// The copy of the block that is being replaced.
    copy: Scratch,
}

impl<Outgoing: Blocks, Incoming: Blocks> AllToAll<Outgoing, Incoming> {
    #[inline(always)]
    pub fn new(outgoing: Option<Outgoing>, incoming: Incoming) -> Self {
        Self { outgoing, incoming, copy: Scratch::NONE }
    }
}

// SAFETY: each partner is below the size. The data is an outgoing block, or the plan's own copy.
unsafe impl<Outgoing: Blocks, Incoming: Blocks> Plan for AllToAll<Outgoing, Incoming> {
    #[inline(always)]
    unsafe fn turn(&mut self, members: &RawCommunicator, index: usize) -> Result<Turn> {
        let (rank, size) = (members.rank(), members.size());
        if index == size {
            return Ok(Turn::End);
        }
        let with = if index >= rank { index - rank } else { index + size - rank };
        let buffer = (self.incoming)(with)?;
        let data = match &self.outgoing {
            Some(outgoing) => outgoing(with)?,
            None if with == rank => buffer,
            None => {
                let data;
                // SAFETY: the plan's buffers may be used.
                (data, self.copy) = unsafe { packed(buffer)? };
                data
            }
        };
        Ok(if with == rank {
            Turn::Copy { data, buffer }
        } else {
            Turn::Exchange { to: with, data, from: with, buffer }
        })
    }
}

/// `own` is `None` if the root's block is in place.
///
/// # Safety
/// The buffers that send are readable, and those that receive are writable.
#[inline(never)]
pub unsafe fn rooted(
    way: Way,
    comm: &Comm,
    own: Option<Buffer>,
    blocks: BlockOf,
    root: c_int,
) -> Result {
    // SAFETY: the plan's buffers are `own` and the blocks.
    unsafe { carry_out(comm, Rooted { way, own, blocks, root }) }
}

/// # Safety
/// The `outgoing` blocks are readable, and the `incoming` ones readable and writable.
#[inline(never)]
pub unsafe fn all_to_all(comm: &Comm, outgoing: Option<BlockOf>, incoming: BlockOf) -> Result {
    // SAFETY: the plan's buffers are the blocks.
    unsafe { carry_out(comm, AllToAll::new(outgoing, incoming)) }
}

/// `own` is `None` if this member's block is in place.
///
/// # Safety
/// `own` is readable, and the `blocks` are readable and writable.
#[inline(always)]
pub unsafe fn all_gather(comm: &Comm, own: Option<Buffer>, blocks: BlockOf) -> Result {
    let own = own.map_or_else(|| blocks(comm.members.rank()), Ok)?;
    // SAFETY: every outgoing block is `own`, which is readable.
    unsafe { all_to_all(comm, Some(&|_| Ok(own)), blocks) }
}
