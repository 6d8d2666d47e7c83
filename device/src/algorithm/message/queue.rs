//! Requests that wait their turn.

use core::ptr::{eq, null};

use super::allocator::{settle, settle_both};
use super::request::Request;
use crate::chip::address::address_of;
use crate::chip::per_core::PerCore;

/// Requests in a ring, by its last one. All of them are alive, since none is complete.
pub struct Queue(PerCore<*const Request>);

impl Queue {
    pub const fn new() -> Self {
        Self(PerCore::new(null()))
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.get().is_null()
    }

    /// Takes out `request` if it is the only one, and tells whether it was.
    #[inline(always)]
    pub fn take_if_alone(&self, request: &Request) -> bool {
        let is_alone = eq(self.0.get(), request) && eq(request.next.get(), request);
        if is_alone {
            self.0.set(null());
        }
        is_alone
    }

    /// # Safety
    /// The request stays until it is taken out.
    #[inline(always)]
    pub unsafe fn push(&self, request: &Request) {
        let last = self.0.replace(request);
        // SAFETY: queued requests are alive.
        let first = unsafe { last.as_ref() }.map(|last| last.next.replace(request));
        request.next.set(first.unwrap_or(request));
        settle_both(address_of(request), address_of(last));
    }

    /// Takes out the oldest request of which `wanted` holds.
    #[inline(always)]
    pub fn take<'a>(&self, wanted: impl Fn(&Request) -> bool) -> Option<&'a Request> {
        // SAFETY: queued requests are alive.
        let last = unsafe { self.0.get().as_ref()? };
        let mut before = last;
        loop {
            // SAFETY: the ring holds only queued requests, which are alive.
            let request = unsafe { &*before.next.get() };
            let is_last = eq(request, last);
            if wanted(request) {
                before.next.set(request.next.get());
                if is_last {
                    self.0.set(if eq(before, last) { null() } else { before });
                }
                settle(address_of(before));
                return Some(request);
            }
            if is_last {
                return None;
            }
            before = request;
        }
    }
}
