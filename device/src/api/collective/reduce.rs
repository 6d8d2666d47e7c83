//! Reductions.

use bytemuck::Pod;

use crate::algorithm::collective::{self, Bytes};
use crate::api::buffer::{Destination, Element, check_lengths};
use crate::api::team::Team;
use crate::chip::address::{LocalAddress, address_of};
use crate::transport::number::{Number, op};

impl Team {
    /// The sum of all members' values, on every member. Integers wrap.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn sum<T: Number>(self, value: T) -> T {
        self.reduce(value, op::sum)
    }

    /// Combines all members' values in rank order, and returns the result on every member.
    ///
    /// `operator` is one from [`op`] or your own. It must be associative, and need not commute.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn reduce<T: Pod>(self, value: T, operator: impl Fn(T, T) -> T) -> T {
        let (members, ring) = self.parts();
        collective::reduce_value(members, ring, value, operator)
    }

    /// [`reduce`](Self::reduce)s each element of `data` in place. An element has 256 bytes at most.
    #[inline]
    #[track_caller]
    pub fn reduce_slice<T: Pod>(self, data: impl Destination<T>, operator: impl Fn(T, T) -> T) {
        let data = Bytes::of_range::<T>(data.range());
        // SAFETY: a `Destination` may be read and written.
        unsafe { self.reduce_run(data, data.address, operator) }
    }

    /// [`reduce_slice`](Self::reduce_slice), but it leaves `source` alone and fills `destination`.
    /// The two must not overlap, unless they are the same on every member.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn reduce_into<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[impl Element<T>],
        operator: impl Fn(T, T) -> T,
    ) {
        let range = destination.range();
        check_lengths(range.1, source.len());
        // SAFETY: a `Destination` may be read and written, and `source` is as long.
        unsafe { self.reduce_run(Bytes::of_range::<T>(range), address_of(source), operator) }
    }

    /// # Safety
    /// `data` is a run of `T` in SRAM that may be read and written, and as many lie at `source`.
    #[inline(always)]
    #[track_caller]
    unsafe fn reduce_run<T: Pod>(
        self,
        data: Bytes,
        source: LocalAddress,
        operator: impl Fn(T, T) -> T,
    ) {
        let (members, ring) = self.parts();
        // SAFETY: `data` is a run of `T` in SRAM that may be written, and `source` is as long.
        unsafe { collective::reduce_run(members, ring, data, source, operator) }
    }
}
