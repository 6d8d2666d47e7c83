//! Sends, receives and collectives that go on while the program does something else.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::{null, with_exposed_provenance_mut};

use bytemuck::Pod;

use super::collective::Collective;
use super::communicator::{Communicator, Status, Truncated};
use super::data::{Incoming, Outgoing};
use super::engine;
use super::memory::{self, Buffer};
use super::pending::Pending;
use super::request::{Mode, Request};
use super::schedule::{Reduction, Schedule};
use crate::access::address_of;
use crate::buffer::check_lengths;
use crate::panic::fail;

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
    /// The newest record.
    records: Cell<*const Record>,
    buffers: PhantomData<*mut &'buffers ()>,
}

/// What a scope knows of one operation. The request or the collective follows it.
#[repr(C, align(8))]
pub(super) struct Record {
    older: Cell<*const Record>,
    /// What points to this record.
    link: Cell<*const Cell<*const Record>>,
    is_collective: bool,
}

impl Record {
    #[inline(always)]
    fn bytes(is_collective: bool) -> usize {
        size_of::<Self>()
            + if is_collective { size_of::<Collective>() } else { size_of::<Request>() }
    }

    /// # Safety
    /// An `O` follows the record, which stays for `'a`.
    #[inline(always)]
    unsafe fn operation<'a, O>(&self) -> &'a O {
        // SAFETY: the caller's promise.
        unsafe { &*with_exposed_provenance_mut(address_of(self) + size_of::<Self>()) }
    }

    #[inline]
    pub fn is_complete(&self) -> bool {
        // SAFETY: the flag says what follows.
        unsafe {
            if self.is_collective {
                self.operation::<Collective>().is_complete()
            } else {
                self.operation::<Request>().is_complete()
            }
        }
    }

    /// Waits for the operation, frees the record, and tells how a receive went.
    ///
    /// # Safety
    /// The record is listed, and is not used again.
    #[inline(never)]
    pub unsafe fn finish(record: *const Self) -> Result<Status, Truncated> {
        // SAFETY: a listed record and its neighbours are alive, and the flag says what follows.
        unsafe {
            let this = &*record;
            let mut outcome = Ok(Status::NONE);
            if this.is_collective {
                while !this.is_complete() {
                    engine::await_progress();
                }
                if this.operation::<Collective>().was_truncated() {
                    fail!("mismatched collective: another member passes more data than this one")
                }
            } else {
                engine::wait(this.operation());
                outcome = Status::of(this.operation());
            }
            (*this.link.get()).set(this.older.get());
            if let Some(older) = this.older.get().as_ref() {
                older.link.set(this.link.get());
            }
            memory::give(address_of(record), Self::bytes(this.is_collective));
            outcome
        }
    }
}

impl Communicator {
    /// Runs `body`, and then waits for all that it started.
    ///
    /// # Panics
    /// If a receive that `body` did not wait for was truncated.
    #[inline]
    #[track_caller]
    pub fn scope<'buffers, R>(&'buffers self, body: impl FnOnce(&Scope<'buffers>) -> R) -> R {
        let scope = Scope { members: self, records: Cell::new(null()), buffers: PhantomData };
        let result = body(&scope);
        scope.finish();
        result
    }
}

impl<'buffers> Scope<'buffers> {
    #[inline(never)]
    #[track_caller]
    fn finish(&self) {
        while !self.records.get().is_null() {
            // SAFETY: the record is listed, and no `Pending` outlives the scope's body.
            let outcome = unsafe { Record::finish(self.records.get()) };
            if let Err(Truncated { status, capacity }) = outcome {
                fail!("a message of {} bytes did not fit a buffer of {capacity}", status.bytes)
            }
        }
    }

    /// Lists a record. The caller has to put its operation after it.
    #[inline(never)]
    #[track_caller]
    fn add(&self, is_collective: bool) -> *const Record {
        let record =
            with_exposed_provenance_mut::<Record>(memory::take(Record::bytes(is_collective)));
        if record.is_null() {
            fail!("there is no memory left for another message under way: wait for some first")
        }
        let older = self.records.replace(record);
        // SAFETY: the block is new, listed records are alive, and a borrowed scope cannot move.
        unsafe {
            record.write(Record {
                older: Cell::new(older),
                link: Cell::new(&self.records),
                is_collective,
            });
            if let Some(older) = older.as_ref() {
                older.link.set(&(*record).older);
            }
        }
        record
    }

    /// Lists `operation`, and gives it where it stays until its record is finished.
    #[inline(always)]
    #[track_caller]
    fn keep<O>(&self, is_collective: bool, operation: O) -> (*const Record, &O) {
        let record = self.add(is_collective);
        // SAFETY: the block has room for the operation after the record.
        unsafe {
            let place = record.add(1).cast::<O>().cast_mut();
            place.write(operation);
            (record, &*place)
        }
    }

    #[inline(never)]
    #[track_caller]
    fn start_send(&self, mode: Mode, data: Buffer, to: usize, tag: u32) -> *const Record {
        self.members.check(Some(to), Some(tag));
        let (record, request) = self.keep(false, Request::new());
        // SAFETY: the rank is checked, and the scope keeps the data borrowed until it has waited.
        unsafe {
            self.members.prepare_send(request, data, to, tag);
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
        let (record, request) = self.keep(false, Request::new());
        // SAFETY: the rank is checked, and the scope keeps the buffer borrowed until it has waited.
        unsafe { self.members.prepare_receive(request, buffer.buffer(), from, tag) };
        let pending = Pending::receive(record, buffer);
        // SAFETY: likewise.
        unsafe { request.start_receive() };
        pending
    }

    /// Starts a collective on `buffers`, which the scope keeps borrowed until it has waited.
    #[inline(always)]
    #[track_caller]
    fn start<B>(&self, schedule: Schedule, buffers: B) -> Pending<'_, B> {
        let (record, collective) = self.keep(true, Collective::new(schedule));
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
        self.start(Schedule::barrier(self.members), ())
    }

    /// Starts copying the member `root`'s `buffer` into every other member's.
    #[inline]
    #[track_caller]
    pub fn broadcast<T: Pod, B>(&self, mut buffer: B, root: usize) -> Pending<'_, B>
    where
        B: Incoming<T> + 'buffers,
    {
        self.members.check(Some(root), None);
        self.start(Schedule::broadcast(self.members, buffer.buffer(), root), buffer)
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
        unsafe fn combine<T: Pod>(operator: usize, left: usize, right: &Buffer) {
            // SAFETY: these are the operator and the two slices that `reduce` was given.
            unsafe {
                let operator = core::mem::transmute::<usize, fn(T, T) -> T>(operator);
                let [left, result] = [left, right.address].map(with_exposed_provenance_mut::<T>);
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
        self.start(Schedule::reduce(self.members, result, None, how), values)
    }
}
