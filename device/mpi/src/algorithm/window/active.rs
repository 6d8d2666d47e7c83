//! Epochs in which the target takes part: fences; and post, start, complete and wait, which are
//! empty messages on the window's own communicator.

use core::ffi::c_int;

use eshmem::message::raw::{self, Buffer, Envelope, Mode};
use eshmem_contract::probe;

use super::visibility::confirm_all;
use crate::algorithm::collective::barrier;
use crate::algorithm::point_to_point::{receive, send};
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::settle;
use crate::object::group::Group;
use crate::object::status::StatusOut;
use crate::object::window::{Access, Epoch, Window};

/// `MPI_MODE_NOSUCCEED`.
const NO_SUCCEED: c_int = 16384;
const POST_TAG: u32 = 0;
const COMPLETE_TAG: u32 = 1;

pub fn fence(window: &Window, assertions: c_int) -> Result {
    window.check_closed()?;
    confirm_all();
    probe::MpiFlush(window.handle(), -1);
    window.enter(if assertions & NO_SUCCEED == 0 { Epoch::Fence } else { Epoch::None });
    barrier(&window.comm)
}

/// Visits the window's rank of each member of `group`, unless any has none.
#[inline(never)]
fn for_ranks(window: &Window, group: Group, visit: &dyn Fn(usize)) -> Result {
    let ranks = group.pes()?.iter().map(|&pe| window.comm.pes().position(|member| member == pe));
    ensure(ranks.clone().all(|rank| rank.is_some()), Error::Outsider)?;
    ranks.flatten().for_each(visit);
    Ok(())
}

/// # Safety
/// `rank` is a member's.
unsafe fn tell(window: &Window, rank: usize, tag: u32) {
    // SAFETY: `rank` is a member's, and there is no data.
    unsafe { send(&window.comm.members, Buffer::EMPTY, rank, tag, Mode::Standard) }
}

#[inline(never)]
fn hear(window: &Window, rank: usize, tag: u32) {
    // SAFETY: there is no data.
    _ = unsafe { receive(&window.comm.members, Buffer::EMPTY, rank, tag, StatusOut::IGNORE) };
}

fn expose_to(window: &Window, origins: Option<usize>) {
    window.exposed_to.set(origins);
    settle(window);
}

pub fn post(window: &Window, origins: Group) -> Result {
    ensure(window.exposed_to.get().is_none(), Error::EpochOpen)?;
    confirm_all();
    // SAFETY: `for_ranks` gives members' ranks.
    for_ranks(window, origins, &|rank| unsafe { tell(window, rank, POST_TAG) })?;
    expose_to(window, Some(origins.pes()?.len()));
    Ok(())
}

/// It does not wait: the first access to each target waits for that one's post.
pub fn start(window: &Window, targets: Group) -> Result {
    window.check_closed()?;
    let allow = |rank| _ = window.member(rank).map(|member| member.allow(Access::Starting));
    for_ranks(window, targets, &allow)?;
    window.enter(Epoch::Start);
    Ok(())
}

/// Waits for the post of the member `rank`, if it is still to come.
#[inline(always)]
pub fn await_post(window: &Window, rank: usize) {
    if let Ok(member) = window.member(rank)
        && member.access.get() == Access::Starting
    {
        core::hint::cold_path();
        hear(window, rank, POST_TAG);
        member.allow(Access::Started);
    }
}

pub fn complete(window: &Window) -> Result {
    ensure(window.epoch.get() == Epoch::Start, Error::NotStarted)?;
    confirm_all();
    probe::MpiFlush(window.handle(), -1);
    for (rank, member) in window.members().iter().enumerate() {
        if member.access.get() != Access::None {
            await_post(window, rank);
            member.allow(Access::None);
            // SAFETY: `rank` is a member's.
            unsafe { tell(window, rank, COMPLETE_TAG) };
        }
    }
    window.enter(Epoch::None);
    Ok(())
}

/// Ends the exposure epoch if every origin has completed, and tells whether it has. An origin
/// cannot complete twice meanwhile, since it first has to hear another post.
#[inline(always)]
pub fn finish_exposure(window: &Window, may_wait: bool) -> Result<bool> {
    let mut left = window.exposed_to.get().ok_or(Error::NotStarted)?;
    let wanted = window.comm.members.envelope(Envelope::ANY_RANK, COMPLETE_TAG);
    while left != 0 && (may_wait || raw::probe(wanted, false).is_some()) {
        hear(window, Envelope::ANY_RANK, COMPLETE_TAG);
        left -= 1;
    }
    expose_to(window, (left != 0).then_some(left));
    Ok(left == 0)
}
