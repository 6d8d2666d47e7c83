//! Waiting for, and testing, what a scope has started.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::communicator::{Status, Truncated};
use crate::algorithm::message as raw;
use crate::algorithm::message::Record;

type Outcome = Result<Status, Truncated>;

/// An operation that a [`Scope`](super::Scope) has started, and which gives an `R` in the end.
pub struct Pending<'scope, R> {
    record: *const Record,
    /// It holds the buffer, which must not count as a live reference while another PE writes it.
    result: MaybeUninit<R>,
    /// Completes the result.
    conclude: fn(R, Outcome) -> R,
    scope: PhantomData<&'scope ()>,
}

impl<B> Pending<'_, Result<(B, Status), Truncated>> {
    #[inline(always)]
    pub(super) fn receive(record: *const Record, buffer: B) -> Self {
        Self {
            conclude: |result, outcome| Ok((result?.0, outcome?)),
            ..Self::plain(record, Ok((buffer, Status::NONE)))
        }
    }
}

impl<R> Pending<'_, R> {
    #[inline(always)]
    pub(super) fn plain(record: *const Record, result: R) -> Self {
        let result = MaybeUninit::new(result);
        Self { record, result, conclude: |result, _| result, scope: PhantomData }
    }

    #[inline(always)]
    fn is_complete(&self) -> bool {
        // SAFETY: only `wait` and the end of the scope free the record.
        unsafe { (*self.record).is_complete() }
    }

    /// Advances all messages as far as they can go now, and tells whether this one is complete.
    #[inline]
    pub fn test(&self) -> bool {
        raw::progress();
        self.is_complete()
    }

    /// Waits until it is complete, and gives the buffer back.
    #[inline]
    pub fn wait(self) -> R {
        // SAFETY: this is the record's only handle, and the buffer is free once it is finished.
        unsafe {
            let outcome = Status::of(Record::finish(self.record));
            (self.conclude)(self.result.assume_init(), outcome)
        }
    }
}

/// Wait and test on a slice of operations. One whose result is handed out becomes `None`.
pub trait PendingSet<R> {
    /// Takes the first complete operation from `first` on, and advances nothing.
    #[doc(hidden)]
    fn take_complete(&mut self, first: usize) -> Option<(usize, R)>;

    /// Whether any operation is left that is complete, or else that is not.
    #[doc(hidden)]
    fn has(&self, complete: bool) -> bool;

    /// The index and result of a complete operation, if there is one.
    fn test_any(&mut self) -> Option<(usize, R)> {
        raw::progress();
        self.take_complete(0)
    }

    /// Gives `each` the index and result of every complete operation, and counts them.
    fn test_some(&mut self, mut each: impl FnMut(usize, R)) -> usize {
        raw::progress();
        let (mut first, mut count) = (0, 0);
        while let Some((index, result)) = self.take_complete(first) {
            each(index, result);
            (first, count) = (index + 1, count + 1);
        }
        count
    }

    /// Whether all are complete, so that [`wait_all`](Self::wait_all) would not wait.
    fn test_all(&self) -> bool {
        raw::progress();
        !self.has(false)
    }

    /// Waits until [`test_any`](Self::test_any) finds one. With none left, it gives `None`.
    #[role(Wait)]
    fn wait_any(&mut self) -> Option<(usize, R)> {
        while !self.has(true) && self.has(false) {
            raw::await_progress();
        }
        self.take_complete(0)
    }

    /// Waits until [`test_some`](Self::test_some) finds one, unless none is left.
    fn wait_some(&mut self, each: impl FnMut(usize, R)) -> usize {
        while !self.has(true) && self.has(false) {
            raw::await_progress();
        }
        self.test_some(each)
    }

    /// Waits for all, and gives `each` their indices and results in order.
    fn wait_all(&mut self, each: impl FnMut(usize, R)) {
        while self.has(false) {
            raw::await_progress();
        }
        self.test_some(each);
    }
}

impl<R> PendingSet<R> for [Option<Pending<'_, R>>] {
    fn take_complete(&mut self, first: usize) -> Option<(usize, R)> {
        self.iter_mut().enumerate().skip(first).find_map(|(index, pending)| {
            Some((index, pending.take_if(|pending| pending.is_complete())?.wait()))
        })
    }

    fn has(&self, complete: bool) -> bool {
        self.iter().flatten().any(|pending| pending.is_complete() == complete)
    }
}
