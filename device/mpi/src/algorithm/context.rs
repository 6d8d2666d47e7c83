//! New communicators, each with an id that sets its messages apart.

use core::ffi::c_int;

use eshmem::__private::{PerCore, SHMEM, address_of};
use eshmem::message::raw::{Buffer, Envelope, Mode, RawCommunicator, Schedule};
use eshmem_contract::probe::{self, Word};

use super::collective::all_gather;
use super::point_to_point::{receive, send};
use crate::base::UNDEFINED;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, settle};
use crate::object::comm::{Comm, CommHandle, SELF_ID};
use crate::object::group::{Group, own_rank_in};
use crate::object::status::StatusOut;

/// The id of the library's own communicator, in which ranks are PE numbers.
pub const SETUP_ID: u32 = SELF_ID + 1;
const ID_TAG: u32 = 0;

/// No communicator of this PE's has this id or a higher one.
static NEXT_ID: PerCore<u32> = PerCore::new(SETUP_ID + 1);

const IDS: u32 = Envelope::CONTEXTS / 2;
/// The PEs share out the ids from here on, so each has some that it can use without asking.
const FIRST_OWN_ID: u32 = IDS / 4 * 3;
/// How many of those this PE has used.
static OWN_IDS_USED: PerCore<u32> = PerCore::new(0);

/// What each member says in a split.
#[derive(Clone, Copy)]
struct Entry {
    color: c_int,
    key: c_int,
    pe: usize,
}

/// A communicator of these PEs, with the handler of `parent`; or null, on any other PE.
///
/// # Safety
/// The PEs exist.
#[inline(always)]
pub unsafe fn create(parent: &Comm, pes: impl Iterator<Item = u16> + Clone) -> Result<CommHandle> {
    /// # Safety
    /// The group's PEs exist, and the caller does not use it again.
    #[inline(never)]
    unsafe fn of_group(parent: &Comm, group: Group) -> Result<CommHandle> {
        let pes = group.pes()?;
        // SAFETY: the PEs exist, and `rank` is an index of theirs. Either the group is freed here,
        // or the new communicator keeps it for as long as its members' table is used.
        unsafe {
            let Some(rank) = own_rank_in(pes) else {
                group.free();
                return Ok(CommHandle::NULL);
            };
            let id = agree_on_id(pes, rank);
            ensure(id < FIRST_OWN_ID, Error::NoMemory)?;
            let comm = parent.child(RawCommunicator::listed(id, rank, pes), group)?;
            probe::MpiCommunicator(comm, id, *pes.as_ptr(), rank, pes.len());
            Ok(comm)
        }
    }

    // SAFETY: the PEs exist, and this is the new group's only handle.
    unsafe { of_group(parent, Group::of(pes)?) }
}

/// A communicator of the same members, and the collective that tells them its id. That is one of
/// rank 0's own, so any number of these can be under way.
pub fn duplicate_later(parent: &Comm) -> Result<(CommHandle, Schedule)> {
    let (rank, mut id) = (parent.members.rank(), 0);
    if rank == 0 {
        let used = OWN_IDS_USED.get();
        id = FIRST_OWN_ID + used * SHMEM.n_pes() as u32 + SHMEM.my_pe().number() as u32;
        ensure(id < IDS, Error::NoMemory)?;
        OWN_IDS_USED.set(used + 1);
    }
    let group = Group::of(parent.pes())?;
    let pes = group.pes()?;
    // SAFETY: the PEs are the parent's, in its order, and the new communicator keeps the group.
    let comm = unsafe { parent.child(RawCommunicator::listed(id, rank, pes), group)? };
    let schedule = Schedule::broadcast(&parent.members, comm.members()?.context(), 0);
    // The host needs a number now, so it gets a hash of what every member knows of the broadcast.
    let context = schedule.members.envelope(0, 0).word() as u32 >> probe::mpi::RANK_BITS;
    let number = IDS + context.wrapping_mul(0x9e37_79b1).wrapping_add(schedule.tag) % (1 << 31);
    probe::MpiCommunicator(comm, number, pes.first().copied().unwrap_or(0), rank, pes.len());
    Ok((comm, schedule))
}

/// A communicator of the members that give this `color`, in the order of their keys.
#[inline(never)]
pub fn split(parent: &Comm, color: c_int, key: c_int) -> Result<CommHandle> {
    ensure(color >= 0 || color == UNDEFINED, Error::Color)?;
    let (rank, size) = (parent.members.rank(), parent.members.size());
    let scratch = Scratch::new(size * size_of::<Entry>())?;
    let all = scratch.address().pointer::<Entry>();
    let block_of =
        |rank| Ok(Buffer::dense(scratch.address() + rank * size_of::<Entry>(), size_of::<Entry>()));
    // SAFETY: `scratch` has an entry for each rank.
    unsafe {
        all.add(rank).write(Entry { color, key, pe: SHMEM.my_pe().number() });
        all_gather(parent, None, &block_of)?;
    }
    settle(all);
    if color == UNDEFINED {
        return Ok(CommHandle::NULL);
    }
    // SAFETY: every entry has been gathered, and holds the number of the PE that sent it. Each
    // index is at most that of the entry being read, which is below `size`.
    unsafe {
        // Sorting by insertion keeps equal keys in rank order.
        let mut count = 0;
        for member in (0..size).map(|rank| *all.add(rank)).filter(|entry| entry.color == color) {
            let mut place = count;
            while place > 0 && (*all.add(place - 1)).key > member.key {
                *all.add(place) = *all.add(place - 1);
                place -= 1;
            }
            *all.add(place) = member;
            settle(all);
            count += 1;
        }
        create(parent, (0..count).map(|rank| (*all.add(rank)).pe as u16))
    }
}

#[inline(always)]
fn everyone() -> RawCommunicator {
    RawCommunicator::of_all(SETUP_ID)
}

/// An id that no member has used. The greatest travels up the ranks, and then down again.
///
/// # Safety
/// The PEs exist.
#[inline(never)]
unsafe fn agree_on_id(pes: &[u16], rank: usize) -> u32 {
    let (mut id, mut heard) = (NEXT_ID.get(), 0u32);
    let word = |value: *mut u32| Buffer::dense(address_of(value), size_of::<u32>());
    let (before, after) = (pes.get(rank.wrapping_sub(1)), pes.get(rank + 1));
    for (from, to) in [(before, after), (after, before)] {
        if let Some(&from) = from {
            let buffer = word(&raw mut heard);
            // SAFETY: the buffer is `heard`.
            _ = unsafe { receive(&everyone(), buffer, from.into(), ID_TAG, StatusOut::IGNORE) };
            id = id.max(heard);
        }
        if let Some(&to) = to {
            // SAFETY: `to` is a PE's number, and the data is `id`.
            unsafe { send(&everyone(), word(&raw mut id), to.into(), ID_TAG, Mode::Blocking) };
        }
    }
    NEXT_ID.set(id + 1);
    id
}
