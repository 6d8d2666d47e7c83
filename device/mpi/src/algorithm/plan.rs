//! A collective as turns of at most one send and one receive. The blocking and the non-blocking
//! form of each follow the same plan.

use core::ffi::c_int;

use eshmem::__private::{address_of, module_role, panic_heading};
use eshmem::message::raw::{Buffer, Collective, Mode, RawCommunicator, Round, Schedule};

use super::point_to_point::{exchange, receive, send};
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};
use crate::object::comm::{Comm, CommHandle};
use crate::object::handler::raise;
use crate::object::status::StatusOut;

module_role!(Collective);

/// What a member does next.
pub enum Turn {
    Skip,
    Send(usize, Buffer),
    Receive(usize, Buffer),
    Exchange { to: usize, data: Buffer, from: usize, buffer: Buffer },
    Copy { data: Buffer, buffer: Buffer },
    End,
}

/// # Safety
/// Its opening and its turns name only members, and only buffers that its maker was lent or that it owns.
pub unsafe trait Plan {
    /// Checks the arguments. From here on the plan does not move.
    #[inline(always)]
    fn begin(&mut self, _comm: &Comm) -> Result {
        Ok(())
    }

    /// The rounds that come before its turns.
    ///
    /// # Safety
    /// The plan has begun.
    #[inline(always)]
    unsafe fn opening(&self) -> Option<&Schedule> {
        None
    }

    /// The plan may lie in DRAM, so this never reads what it has written.
    ///
    /// # Safety
    /// The plan has begun, each turn before `index` is complete, and the buffers may be used.
    unsafe fn turn(&mut self, members: &RawCommunicator, index: usize) -> Result<Turn>;
}

/// # Safety
/// `buffer` is writable, and `data` readable.
unsafe fn copy(buffer: &Buffer, data: &Buffer) -> Result {
    if data.address != buffer.address || data.shape != buffer.shape {
        // SAFETY: `buffer` is writable, and `data` readable.
        unsafe { buffer.fill_from(data) };
    }
    ensure(data.bytes <= buffer.bytes, Error::Truncate)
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

/// Takes all the turns now.
///
/// # Safety
/// The plan's buffers are readable, and those that it receives in are writable.
#[inline(always)]
pub unsafe fn carry_out(comm: &Comm, mut plan: impl Plan) -> Result {
    plan.begin(comm)?;
    let (members, tag) = (comm.members.for_collectives(), comm.members.next_collective());
    // SAFETY: the plan has begun, and the opening's buffers are the plan's.
    let mut outcome = unsafe { plan.opening().map_or(Ok(()), |opening| run(opening)) };
    let mut index = 0;
    loop {
        // SAFETY: a turn names only members and the plan's buffers, and is complete before the next.
        outcome = outcome.and(unsafe {
            match plan.turn(&members, index)? {
                Turn::Skip => Ok(()),
                Turn::Send(to, data) => {
                    send(&members, data, to, tag, Mode::Standard);
                    Ok(())
                }
                Turn::Receive(from, buffer) => {
                    receive(&members, buffer, from, tag, StatusOut::IGNORE)
                }
                Turn::Exchange { to, data, from, buffer } => {
                    let (to, from) = (Some((to, tag)), Some((from, tag)));
                    exchange(&members, data, to, buffer, from, StatusOut::IGNORE)
                }
                Turn::Copy { data, buffer } => copy(&buffer, &data),
                Turn::End => return outcome,
            }
        });
        index += 1;
    }
}

/// A plan on the heap, which frees itself after its last turn.
struct Driver<P> {
    plan: P,
    index: usize,
    comm: CommHandle,
}

/// A schedule that takes the plan's turns. It is for a [`Collective`], which must be started.
pub fn schedule<P: Plan>(comm: &Comm, plan: P) -> Result<Schedule> {
    let driver = allocate::<Driver<P>>(size_of::<Driver<P>>())?;
    // SAFETY: the block is new and has room, and after a failure nothing refers to it.
    unsafe {
        driver.write(Driver { plan, index: 0, comm: comm.handle() });
        settle(driver);
        let outcome = (*driver).plan.begin(comm);
        settle(driver);
        outcome.inspect_err(|_| free(driver))?;
    }
    Ok(Schedule::custom(&comm.members, next_round::<P>, address_of(driver)))
}

/// # Safety
/// [`schedule`] made the driver, which is not used again.
unsafe fn free<P>(driver: *mut Driver<P>) {
    // SAFETY: `schedule` allocated it and wrote all of it.
    unsafe {
        driver.drop_in_place();
        deallocate(driver);
    }
}

/// # Safety
/// [`schedule`] made the schedule for a `P`, it lies in a collective whose last round is complete,
/// and the plan's buffers may be used.
unsafe fn next_round<P: Plan>(schedule: &Schedule) -> Round {
    let driver = schedule.state().pointer::<Driver<P>>();
    let mut round = Round { to: None, from: None, buffer: Buffer::EMPTY };
    // SAFETY: the driver stays until the schedule is finished, after which this is not called. A
    // turn names only members and the plan's buffers.
    unsafe {
        let (collective, Driver { plan, index, comm }) = (Collective::of(schedule), &mut *driver);
        if let Some(round) = plan.opening().and_then(|opening| opening.next_round()) {
            settle(driver);
            return round;
        }
        let turn = plan.turn(&schedule.members, core::mem::replace(index, *index + 1));
        settle(driver);
        let turn = turn.unwrap_or_else(|error| {
            raise(*comm, error as c_int, panic_heading!("a non-blocking collective"));
            Turn::End
        });
        match turn {
            Turn::Skip => {}
            Turn::Send(to, data) => collective.send(to, data),
            Turn::Receive(from, buffer) => (round.from, round.buffer) = (Some(from), buffer),
            Turn::Exchange { to, data, from, buffer } => {
                collective.send(to, data);
                (round.from, round.buffer) = (Some(from), buffer);
            }
            Turn::Copy { data, buffer } => {
                copy(&buffer, &data).unwrap_or_else(|_| collective.note_truncated());
            }
            Turn::End => {
                schedule.finish();
                free(driver);
            }
        }
    }
    round
}
