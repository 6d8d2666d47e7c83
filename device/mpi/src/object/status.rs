//! What the program is told of a message.

use core::ffi::c_int;

use eshmem::message::raw::Envelope;
use eshmem_contract::probe;

use crate::base::error::{Error, Result, ensure};
use crate::base::{ANY_SOURCE, ANY_TAG, SUCCESS};

/// `MPI_Status`.
#[repr(C)]
pub struct Status {
    source: c_int,
    tag: c_int,
    error: c_int,
    pub bytes: usize,
    pub is_cancelled: c_int,
}

/// Where the program wants a status: a pointer that is `MPI_STATUS_IGNORE` or may be written.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct StatusOut(*mut Status);

impl StatusOut {
    pub const IGNORE: Self = Self(core::ptr::null_mut());

    #[inline(always)]
    fn fill(self, fill: impl FnOnce(&mut Status)) {
        // SAFETY: a pointer that is not null may be written, and `fill` only writes.
        if let Some(status) = unsafe { self.0.as_mut() } {
            fill(status);
        }
    }

    /// Tells of a message of `length` that came into a buffer of `capacity`.
    #[inline(always)]
    pub fn report(self, envelope: Envelope, length: usize, capacity: usize) -> Result {
        probe::MpiReceived(envelope);
        self.fill(|status| {
            status.source = envelope.rank() as c_int;
            status.tag = envelope.tag as c_int;
            status.bytes = length.min(capacity);
            status.is_cancelled = 0;
        });
        ensure(length <= capacity, Error::Truncate)
    }

    /// Tells of no message, from `source`.
    #[inline(always)]
    pub fn report_nothing(self, source: c_int) {
        #[inline(never)]
        fn blank(status: &mut Status, source: c_int) {
            (status.source, status.tag) = (source, ANY_TAG);
            (status.bytes, status.is_cancelled) = (0, 0);
        }

        self.fill(|status| blank(status, source));
    }

    /// Gives what the standard calls an empty status, which is that of no active request.
    #[inline(always)]
    pub fn report_empty(self) {
        self.report_nothing(ANY_SOURCE);
        self.report_error(SUCCESS);
    }

    #[inline(always)]
    pub fn report_cancelled(self) {
        self.fill(|status| status.is_cancelled = 1);
    }

    #[inline(always)]
    pub fn report_error(self, code: c_int) {
        self.fill(|status| status.error = code);
    }

    /// Status `index` of the array that starts here.
    ///
    /// # Safety
    /// The array is `MPI_STATUSES_IGNORE`, or has that element.
    pub unsafe fn nth(self, index: usize) -> Self {
        if self.0.is_null() { self } else { Self(self.0.wrapping_add(index)) }
    }
}
