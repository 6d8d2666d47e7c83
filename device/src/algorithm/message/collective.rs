//! Collectives that advance whenever this PE tests or waits for anything.

use core::cell::Cell;
use core::mem::offset_of;
use core::ptr::null;

use super::allocator::settle;
use super::buffer::Buffer;
use super::request::{Mode, Request};
use super::schedule::{Round, Schedule};
use crate::chip::address::address_of;
use crate::chip::per_core::PerCore;

module_role!(Collective);

/// The collectives that have been started and are not complete.
static ACTIVE: PerCore<*const Collective> = PerCore::new(null());
/// Only `start` sets it, so that other programs leave out the code that advances them.
static ANY_STARTED: PerCore<bool> = PerCore::new(false);

/// A collective under way. It must not move from its start until it is complete.
pub struct Collective {
    send: Request,
    receive: Request,
    schedule: Schedule,
    next: Cell<*const Self>,
    is_complete: Cell<bool>,
    was_truncated: Cell<bool>,
}

impl Collective {
    /// One that has yet to be started.
    #[inline(always)]
    pub fn new(schedule: Schedule) -> Self {
        Self {
            send: Request::new(),
            receive: Request::new(),
            schedule,
            next: Cell::new(null()),
            is_complete: Cell::new(false),
            was_truncated: Cell::new(false),
        }
    }

    /// Whether its buffers are the program's again.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.is_complete.get()
    }

    /// Whether some member sent more than this one's buffer holds.
    #[inline]
    pub fn was_truncated(&self) -> bool {
        self.was_truncated.get()
    }

    /// Makes [`was_truncated`](Self::was_truncated) hold.
    #[inline]
    pub fn note_truncated(&self) {
        self.was_truncated.set(true);
    }

    /// The collective that follows `schedule`.
    ///
    /// # Safety
    /// The schedule lies in one that has been started.
    #[inline]
    pub unsafe fn of(schedule: &Schedule) -> &Self {
        // SAFETY: the schedule is that field of a collective, whose address `start` has exposed.
        unsafe { &*address_of(schedule).wrapping_sub(offset_of!(Self, schedule)).pointer() }
    }

    /// Starts this round's send. A step may call it, for data that is not the round's buffer.
    ///
    /// # Safety
    /// The round has no other send, `to` is a member's rank, and `data` stays until the next round.
    #[inline(always)]
    pub unsafe fn send(&self, to: usize, data: Buffer) {
        // SAFETY: the request is free, `to` is a member's rank, and `data` stays.
        unsafe {
            self.schedule.members.prepare_send(&self.send, data, to, self.schedule.tag);
            self.send.start_send(Mode::Standard);
        }
    }

    /// Starts it.
    ///
    /// # Safety
    /// It is new. It and its buffers stay until it is complete.
    #[inline(always)]
    pub unsafe fn start(&self) {
        ANY_STARTED.set(true);
        settle(address_of(self));
        // SAFETY: a new collective is not listed, and it and its buffers stay until it is complete.
        unsafe { self.advance() }
    }

    /// Starts every round that can be, and lists it unless that was all of them.
    ///
    /// # Safety
    /// It is not listed. It and its buffers stay until it is complete.
    #[inline(never)]
    unsafe fn advance(&self) {
        let Schedule { members, tag, .. } = &self.schedule;
        while self.send.is_complete() && self.receive.is_complete() {
            if self.receive.length.get() > self.receive.capacity() {
                self.note_truncated();
            }
            // SAFETY: both requests are complete, and a round names only members and the schedule's
            // buffers.
            unsafe {
                let round = self.schedule.next_round();
                self.is_complete.set(round.is_none());
                settle(address_of(self));
                let Some(Round { to, from, buffer }) = round else { return };
                if let Some(to) = to {
                    self.send(to, buffer);
                }
                if let Some(from) = from {
                    members.prepare_receive(&self.receive, buffer, from, *tag);
                    self.receive.start_receive();
                }
            }
        }
        self.next.set(ACTIVE.replace(self));
        settle(address_of(self));
    }
}

/// Advances every collective that has been started.
#[inline(always)]
pub fn advance_all() {
    #[inline(never)]
    fn advance_listed() {
        // An operator is the program's code, which could test or wait. It finds the list empty.
        let mut next = ACTIVE.replace(null());
        // SAFETY: a listed collective and its buffers stay until it is complete.
        unsafe {
            while let Some(collective) = next.as_ref() {
                next = collective.next.get();
                collective.advance();
            }
        }
    }

    if ANY_STARTED.get() && !ACTIVE.get().is_null() {
        advance_listed();
    }
}
