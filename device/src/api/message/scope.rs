//! Sends, receives and collectives that go on while the program does something else.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::communicator::{Communicator, Status, Truncated};
use super::data::{Incoming, Outgoing};
use super::pending::Pending;
use crate::algorithm::message::{Buffer, Mode, Record, Records, Reduction, Schedule};
use crate::api::buffer::check_lengths;
use crate::chip::address::LocalAddress;
use crate::chip::panic::fail;

/// A stretch of code in which messages are under way. It comes from [`Communicator::scope`], and
/// keeps every buffer borrowed until all of them are complete.
///
/// Each call gives a [`Pending`], whose `wait` hands the buffer back sooner. Dropping or
/// forgetting one only leaves the waiting to the end of the scope.
///
/// # Panics
/// Every method does if the private heap has no room for its record, of 64 bytes for a message.
pub struct Scope<'buffers> {
    members: &'buffers Communicator,
    records: Records,
    buffers: PhantomData<*mut &'buffers ()>,
}

impl Communicator {
    /// Runs `body`, and then waits for all that it started.
    ///
    /// # Panics
    /// If a receive that `body` did not wait for was truncated.
    #[inline]
    #[track_caller]
    pub fn scope<'buffers, R>(&'buffers self, body: impl FnOnce(&Scope<'buffers>) -> R) -> R {
        let scope = Scope { members: self, records: Records::new(), buffers: PhantomData };
        let result = body(&scope);
        scope.finish();
        result
    }
}

impl<'buffers> Scope<'buffers> {
    #[inline(never)]
    #[track_caller]
    fn finish(&self) {
        while let Some(record) = self.records.newest() {
            // SAFETY: the record is listed, and no `Pending` outlives the scope's body.
            let outcome = Status::of(unsafe { Record::finish(record) });
            if let Err(Truncated { status, capacity }) = outcome {
                fail!("a message of {} bytes did not fit a buffer of {capacity}", status.bytes)
            }
        }
    }

    #[inline(never)]
    #[track_caller]
    fn start_send(&self, mode: Mode, data: Buffer, to: usize, tag: u32) -> *const Record {
        self.members.check(Some(to), Some(tag));
        let (record, request) = self.records.add_request();
        // SAFETY: the rank is checked, and the scope keeps the data borrowed until it has waited.
        unsafe {
            self.members.0.prepare_send(request, data, to, tag);
            request.start_send(mode);
        }
        record
    }

    /// Starts a [`Communicator::send`].
    #[inline]
    #[track_caller]
    pub fn send<T: Pod, D>(&self, data: D, to: usize, tag: u32) -> Pending<'_, D>
    where
        D: Outgoing<T> + 'buffers,
    {
        Pending::plain(self.start_send(Mode::Standard, data.buffer(), to, tag), data)
    }

    /// Starts a [`Communicator::send_synchronous`].
    #[inline]
    #[track_caller]
    pub fn send_synchronous<T: Pod, D>(&self, data: D, to: usize, tag: u32) -> Pending<'_, D>
    where
        D: Outgoing<T> + 'buffers,
    {
        Pending::plain(self.start_send(Mode::Synchronous, data.buffer(), to, tag), data)
    }

    /// Starts a [`Communicator::receive`].
    #[inline]
    #[track_caller]
    pub fn receive<T: Pod, B: Incoming<T> + 'buffers>(
        &self,
        mut buffer: B,
        from: impl Into<Option<usize>>,
        tag: impl Into<Option<u32>>,
    ) -> Pending<'_, Result<(B, Status), Truncated>> {
        let (from, tag) = self.members.check(from.into(), tag.into());
        let (record, request) = self.records.add_request();
        // SAFETY: the rank is checked, and the scope keeps the buffer borrowed until it has waited.
        unsafe { self.members.0.prepare_receive(request, buffer.buffer(), from, tag) };
        let pending = Pending::receive(record, buffer);
        // SAFETY: the request stays in its record, and the buffer borrowed, until the scope has
        // waited.
        unsafe { request.start_receive() };
        pending
    }

    /// Starts a collective on `buffers`, which the scope keeps borrowed until it has waited.
    #[inline(always)]
    #[track_caller]
    fn start<B>(&self, schedule: Schedule, buffers: B) -> Pending<'_, B> {
        let (record, collective) = self.records.add_collective(schedule);
        let pending = Pending::plain(record, buffers);
        // SAFETY: the record stays until the collective is complete.
        unsafe { collective.start() };
        pending
    }

    /// Starts a barrier, which is complete once every member has started it.
    ///
    /// Every member starts the same collectives on its communicator in the same order. They
    /// advance whenever it tests or waits for any message.
    #[inline]
    #[track_caller]
    pub fn barrier(&self) -> Pending<'_, ()> {
        self.start(Schedule::barrier(&self.members.0), ())
    }

    /// Starts copying the member `root`'s `buffer` into every other member's.
    #[inline]
    #[track_caller]
    pub fn broadcast<T: Pod, B>(&self, mut buffer: B, root: usize) -> Pending<'_, B>
    where
        B: Incoming<T> + 'buffers,
    {
        self.members.check(Some(root), None);
        self.start(Schedule::broadcast(&self.members.0, buffer.buffer(), root), buffer)
    }

    /// Starts combining the members' `values`, element by element and in rank order, into every
    /// member's. `spare` is overwritten.
    ///
    /// # Panics
    /// If the two lengths differ.
    #[inline]
    #[track_caller]
    pub fn reduce<T: Pod>(
        &self,
        mut values: &'buffers mut [T],
        mut spare: &'buffers mut [T],
        operator: fn(T, T) -> T,
    ) -> Pending<'_, &'buffers mut [T]> {
        unsafe fn combine<T: Pod>(operator: usize, left: LocalAddress, right: &Buffer) {
            // SAFETY: these are the operator and the two slices that `reduce` was given.
            unsafe {
                let operator = core::mem::transmute::<usize, fn(T, T) -> T>(operator);
                let [left, result] = [left, right.address].map(LocalAddress::pointer::<T>);
                for index in 0..right.bytes.checked_div(size_of::<T>()).unwrap_or(0) {
                    *result.add(index) = operator(*left.add(index), *result.add(index));
                }
            }
        }

        check_lengths(spare.len(), values.len());
        let result = Incoming::buffer(&mut values);
        let (own, spare) = (result.address, Incoming::buffer(&mut spare).address);
        let operator = operator as usize;
        let how = Reduction { own, spare: [spare, own], combine: combine::<T>, operator };
        self.start(Schedule::reduce(&self.members.0, result, None, how), values)
    }
}
