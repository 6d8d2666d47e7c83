//! The collectives that only move data. Each block goes straight from its sender to its place.

use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem::message::raw::{Buffer, Mode, RawCommunicator, Round, Schedule, lockstep};

use super::point_to_point::{exchange, packed, receive, send};
use crate::base::error::{Error, Result, ensure};
use crate::object::comm::Comm;
use crate::object::status::StatusOut;

module_role!(Collective);

/// Gives a member's block by its rank. Collectives with a root ask for each once, in rank order.
pub type BlockOf<'a> = &'a dyn Fn(usize) -> Result<Buffer>;

#[inline(always)]
pub fn check_root(members: &RawCommunicator, root: c_int) -> Result<usize> {
    ensure((root as usize) < members.size(), Error::Root)?;
    Ok(root as usize)
}

/// The members in their context for collectives, and the next one's tag.
#[inline(always)]
pub fn begin(members: &RawCommunicator) -> (RawCommunicator, u32) {
    (members.for_collectives(), members.next_collective())
}

/// Carries out all of a collective. A round that has both messages is a barrier's, whose send
/// needs no receive, so one can follow the other.
///
/// # Safety
/// The schedule's buffers are readable, and those that it receives in are writable.
#[inline(never)]
pub unsafe fn run(schedule: &Schedule) -> Result {
    let Schedule { members, tag, .. } = schedule;
    let mut outcome = Ok(());
    // SAFETY: a round names only members and the schedule's buffers, and is complete before the
    // next is asked for.
    unsafe {
        while let Some(Round { to, from, buffer }) = schedule.next_round() {
            if let Some(to) = to {
                send(members, buffer, to, *tag, Mode::Standard);
            }
            if let Some(from) = from {
                outcome = outcome.and(receive(members, buffer, from, *tag, StatusOut::IGNORE));
            }
        }
    }
    outcome
}

#[inline(always)]
pub fn barrier(comm: &Comm) -> Result {
    if comm.is_everyone() {
        return lockstep::barrier().or(Err(Error::Mismatch));
    }
    // SAFETY: a barrier has no buffers.
    unsafe { run(&Schedule::barrier(&comm.members)) }
}

/// A member's message to itself.
///
/// # Safety
/// `to` is writable, and `from` readable.
unsafe fn copy(to: Buffer, from: Buffer) -> Result {
    // SAFETY: `to` is writable, and `from` readable.
    unsafe { to.fill_from(from) };
    ensure(from.bytes <= to.bytes, Error::Truncate)
}

/// `own` is `None` if the root's block is in place.
///
/// # Safety
/// `own` is readable, and the root's `blocks` are writable.
#[inline(never)]
pub unsafe fn gather(
    members: &RawCommunicator,
    own: Option<Buffer>,
    blocks: BlockOf,
    root: c_int,
) -> Result {
    let root = check_root(members, root)?;
    let (members, tag) = begin(members);
    if members.rank() != root {
        // SAFETY: the root is checked, and `own` is readable.
        unsafe { send(&members, own.ok_or(Error::InPlace)?, root, tag, Mode::Standard) };
        return Ok(());
    }
    let mut outcome = Ok(());
    for rank in 0..members.size() {
        let block = blocks(rank)?;
        // SAFETY: this is the root, so the block is writable; and `own` is readable.
        outcome = outcome.and(unsafe {
            match own {
                _ if rank != root => receive(&members, block, rank, tag, StatusOut::IGNORE),
                Some(own) => copy(block, own),
                None => Ok(()),
            }
        });
    }
    outcome
}

/// `own` is `None` if the root's block stays in place.
///
/// # Safety
/// The root's `blocks` are readable, and `own` is writable.
#[inline(never)]
pub unsafe fn scatter(
    members: &RawCommunicator,
    blocks: BlockOf,
    own: Option<Buffer>,
    root: c_int,
) -> Result {
    let root = check_root(members, root)?;
    let (members, tag) = begin(members);
    if members.rank() != root {
        let own = own.ok_or(Error::InPlace)?;
        // SAFETY: `own` is writable.
        return unsafe { receive(&members, own, root, tag, StatusOut::IGNORE) };
    }
    let mut outcome = Ok(());
    for rank in 0..members.size() {
        let block = blocks(rank)?;
        if rank != root {
            // SAFETY: `rank` is below the size. This is the root, so the block is readable.
            unsafe { send(&members, block, rank, tag, Mode::Standard) };
        } else if let Some(own) = own {
            // SAFETY: `own` is writable. This is the root, so the block is readable.
            outcome = unsafe { copy(own, block) };
        }
    }
    outcome
}

/// Has every pair of ranks swap blocks; in place, if there are no `outgoing` ones. In each round
/// all ranks have different partners.
///
/// # Safety
/// The `outgoing` blocks are readable, and the `incoming` ones readable and writable.
#[inline(never)]
pub unsafe fn all_to_all(
    members: &RawCommunicator,
    outgoing: Option<BlockOf>,
    incoming: BlockOf,
) -> Result {
    let (members, tag) = begin(members);
    let (rank, size) = (members.rank(), members.size());
    let mut outcome = Ok(());
    for round in 0..size {
        let partner = if round >= rank { round - rank } else { round + size - rank };
        let (buffer, peer) = (incoming(partner)?, Some((partner, tag)));
        // SAFETY: `partner` is below the size, and `buffer` is an incoming block. The data is an
        // outgoing block, or a copy whose `_block` outlives the exchange.
        outcome = outcome.and(unsafe {
            match outgoing {
                Some(outgoing) if partner == rank => {
                    let data = outgoing(rank)?;
                    if data.address == buffer.address { Ok(()) } else { copy(buffer, data) }
                }
                Some(outgoing) => {
                    exchange(&members, outgoing(partner)?, peer, buffer, peer, StatusOut::IGNORE)
                }
                None if partner == rank => Ok(()),
                None => {
                    let (data, _block) = packed(buffer)?;
                    exchange(&members, data, peer, buffer, peer, StatusOut::IGNORE)
                }
            }
        });
    }
    outcome
}

/// `own` is `None` if this member's block is in place.
///
/// # Safety
/// `own` is readable, and the `blocks` are readable and writable.
pub unsafe fn all_gather(
    members: &RawCommunicator,
    own: Option<Buffer>,
    blocks: BlockOf,
) -> Result {
    let own = own.map_or_else(|| blocks(members.rank()), Ok)?;
    // SAFETY: every outgoing block is `own`, which is readable.
    unsafe { all_to_all(members, Some(&|_| Ok(own)), blocks) }
}
