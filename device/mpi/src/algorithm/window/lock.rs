//! Epochs in which the target takes no part.
//!
//! Locks are granted in the order in which they were asked for. An origin notes how many of each
//! kind were asked for before its own, and waits until those that conflict have been given back.

use core::cell::Cell;
use core::ffi::c_int;

use eshmem::__private::{address_of, confirm_dram, role};
use eshmem::message::raw::{self, Remote};
use eshmem_contract::probe;

use super::visibility::confirm_all;
use crate::base::PROC_NULL;
use crate::base::error::{Error, Result, ensure};
use crate::object::window::{Access, Control, Epoch, Window};

/// `MPI_LOCK_EXCLUSIVE` and `MPI_LOCK_SHARED`.
const EXCLUSIVE: c_int = 1;
const SHARED: c_int = 2;
/// `MPI_MODE_NOCHECK`.
const NO_CHECK: c_int = 1024;

/// Counts a lock of the kind `access`, and returns the counts from before.
#[inline(always)]
fn count(counts: &[Cell<u16>; 2], access: Access) -> [u16; 2] {
    let before = counts.each_ref().map(Cell::get);
    let index = usize::from(access == Access::Exclusive);
    counts[index].set(before[index].wrapping_add(1));
    if address_of(counts).in_dram().is_some() {
        confirm_dram();
    }
    before
}

/// Whether every conflicting lock that was `asked` for earlier has been given back.
#[inline(always)]
fn is_turn(control: &Control, asked: [u16; 2], access: Access) -> bool {
    // SAFETY: the counts are live. Other PEs write them, so each look is a load.
    let is_freed =
        |kind: usize| unsafe { control.freed[kind].as_ptr().read_volatile() } == asked[kind];
    is_freed(1) && (access == Access::Shared || is_freed(0))
}

/// Messages move while it waits, since the holder may be waiting for one.
#[role(Wait)]
fn acquire(place: &Remote, control: &Control, access: Access) {
    let mut asked = None;
    // The look that succeeds is under the guard, which orders it after the last holder's writes.
    while let Some(asked) = place.exclusively(|_| {
        let asked = *asked.get_or_insert_with(|| count(&control.asked, access));
        (!is_turn(control, asked, access)).then_some(asked)
    }) {
        while !is_turn(control, asked, access) {
            raw::progress_if_any();
        }
    }
}

/// Takes the lock of member `rank`; or, for [`Access::None`], gives it back.
#[inline(never)]
fn change(window: &Window, rank: usize, access: Access) -> Result {
    let member = window.member(rank)?;
    let held = member.access.get();
    member.allow(access);
    if access == Access::Unchecked || held == Access::Unchecked {
        return Ok(());
    }
    let place = Remote::dense(window.comm.members.likely(rank), member.control, 0);
    // SAFETY: a member's control stays until all members free the window.
    let control = unsafe { &*place.for_loads().pointer::<Control>() };
    if access == Access::None {
        place.exclusively(|_| count(&control.freed, held));
    } else {
        acquire(&place, control, access);
    }
    Ok(())
}

#[inline(always)]
fn checked(access: Access, assertions: c_int) -> Access {
    if assertions & NO_CHECK == 0 { access } else { Access::Unchecked }
}

pub fn lock(window: &Window, kind: c_int, rank: c_int, assertions: c_int) -> Result {
    ensure(matches!(kind, EXCLUSIVE | SHARED), Error::LockType)?;
    if rank == PROC_NULL {
        return Ok(());
    }
    let is_free = window.member(rank as usize)?.access.get() == Access::None;
    ensure(is_free && window.epoch.get() != Epoch::Start, Error::EpochOpen)?;
    window.enter(Epoch::Lock);
    let access = if kind == SHARED { Access::Shared } else { Access::Exclusive };
    change(window, rank as usize, checked(access, assertions))
}

pub fn unlock(window: &Window, rank: c_int) -> Result {
    if rank == PROC_NULL {
        return Ok(());
    }
    ensure(window.epoch.get() == Epoch::Lock, Error::NotLocked)?;
    flush(window, Some(rank))?;
    change(window, rank as usize, Access::None)?;
    if window.members().iter().all(|member| member.access.get() == Access::None) {
        window.enter(Epoch::None);
    }
    Ok(())
}

pub fn lock_all(window: &Window, assertions: c_int) -> Result {
    window.check_closed()?;
    window.enter(Epoch::LockAll);
    let access = checked(Access::Shared, assertions);
    (0..window.members().len()).try_for_each(|rank| change(window, rank, access))
}

pub fn unlock_all(window: &Window) -> Result {
    ensure(window.epoch.get() == Epoch::LockAll, Error::NotLocked)?;
    flush(window, None)?;
    window.enter(Epoch::None);
    (0..window.members().len()).try_for_each(|rank| change(window, rank, Access::None))
}

/// Checks that `rank`, or else some member, is locked. An origin's buffers are its own again as
/// soon as an access returns, so there is nothing to wait for.
#[inline(never)]
pub fn flush_locally(window: &Window, rank: Option<c_int>) -> Result {
    let is_locked = match rank {
        Some(PROC_NULL) => true,
        Some(rank) => window.member(rank as usize)?.access.get().is_locked(),
        None => matches!(window.epoch.get(), Epoch::Lock | Epoch::LockAll),
    };
    ensure(is_locked, Error::NotLocked)?;
    probe::MpiFlush(window.handle(), rank.unwrap_or(-1));
    // Programs poll windows, while another rank waits for this one to take a message.
    raw::progress_if_any();
    Ok(())
}

pub fn flush(window: &Window, rank: Option<c_int>) -> Result {
    flush_locally(window, rank)?;
    confirm_all();
    Ok(())
}
