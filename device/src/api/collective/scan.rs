//! Scans.

use bytemuck::Pod;

use crate::algorithm::collective::{self, Bytes};
use crate::api::buffer::Destination;
use crate::api::team::Team;

impl Team {
    /// Combines the values of ranks 0 up to this member's own (`shmem_sum_inscan`, with any
    /// associative `operator`).
    #[track_caller]
    #[must_use]
    pub fn inclusive_scan<T: Pod>(self, value: T, operator: impl Fn(T, T) -> T) -> T {
        let (members, ring) = self.parts();
        collective::inclusive_scan(members, ring, value, operator)
    }

    /// Combines the values of the ranks before this member's own (`shmem_sum_exscan`, with any
    /// associative `operator`). Rank 0 has none before it, and gets `identity`.
    #[track_caller]
    #[must_use]
    pub fn exclusive_scan<T: Pod>(self, value: T, identity: T, operator: impl Fn(T, T) -> T) -> T {
        let (members, ring) = self.parts();
        collective::shift_value(members, ring, self.inclusive_scan(value, operator), 1)
            .unwrap_or(identity)
    }

    /// [`inclusive_scan`](Self::inclusive_scan)s each element of `data` in place. An element has
    /// 256 bytes at most.
    #[inline]
    #[track_caller]
    pub fn inclusive_scan_slice<T: Pod>(
        self,
        data: impl Destination<T>,
        operator: impl Fn(T, T) -> T,
    ) {
        let ((members, ring), data) = (self.parts(), Bytes::of_range::<T>(data.range()));
        // SAFETY: a `Destination` is a run of `T` in SRAM that may be read and written.
        unsafe { collective::scan_run(members, ring, data, None, operator) }
    }

    /// [`exclusive_scan`](Self::exclusive_scan)s each element of `data` in place. An element has
    /// 256 bytes at most.
    #[inline]
    #[track_caller]
    pub fn exclusive_scan_slice<T: Pod>(
        self,
        data: impl Destination<T>,
        identity: T,
        operator: impl Fn(T, T) -> T,
    ) {
        let ((members, ring), data) = (self.parts(), Bytes::of_range::<T>(data.range()));
        // SAFETY: a `Destination` is a run of `T` in SRAM that may be read and written.
        unsafe { collective::scan_run(members, ring, data, Some(identity), operator) }
    }
}
