//! Scans: in each round a member passes its running result twice as far as before.

use bytemuck::Pod;

use super::combine::{Combiner, Scratch, on_runs};
use super::rendezvous::{Bytes, shift};
use crate::access;
use crate::chip::copy::copy;
use crate::{Destination, Team};

impl Team {
    /// Combines the values of ranks 0 up to this member's own (`shmem_sum_inscan`, with any
    /// associative `operator`).
    #[track_caller]
    #[must_use]
    pub fn inclusive_scan<T: Pod>(self, mut value: T, operator: impl Fn(T, T) -> T) -> T {
        let mut distance = 1;
        while distance < self.size() {
            if let Some(earlier) = self.pass_value(value, distance) {
                value = operator(earlier, value);
            }
            distance *= 2;
        }
        value
    }

    /// Combines the values of the ranks before this member's own (`shmem_sum_exscan`, with any
    /// associative `operator`). Rank 0 has none before it, and gets `identity`.
    #[track_caller]
    #[must_use]
    pub fn exclusive_scan<T: Pod>(self, value: T, identity: T, operator: impl Fn(T, T) -> T) -> T {
        self.pass_value(self.inclusive_scan(value, operator), 1).unwrap_or(identity)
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
        let data = Bytes::of_range::<T>(data.range());
        // SAFETY: a `Destination` may be read and written, and holds the combiner's elements.
        unsafe { self.scan_bytes(data, Combiner::new::<T>(&on_runs(operator)), false) }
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
        let (address, count) = data.range();
        let data = Bytes::of_range::<T>((address, count));
        // SAFETY: a `Destination` may be read and written, and holds the combiner's elements.
        unsafe {
            self.scan_bytes(data, Combiner::new::<T>(&on_runs(operator)), true);
            if self.rank() == 0 {
                (0..count).for_each(|i| access::store(address + i * size_of::<T>(), identity));
            }
        }
    }

    /// # Safety
    /// `data` is a run of the combiner's elements in SRAM that may be read and written.
    #[track_caller]
    unsafe fn scan_bytes(self, mut data: Bytes, combiner: Combiner, is_exclusive: bool) {
        let mut scratch = Scratch::new();
        let scratch = Bytes::of_mut(&mut scratch);
        while data.length > 0 {
            let chunk = data.take(combiner.chunk);
            let incoming = scratch.part(0, chunk.length);
            let mut distance = 1;
            // SAFETY: a chunk fits the scratch, and the caller vouches for the rest.
            unsafe {
                while distance < self.size() {
                    if self.pass(chunk, incoming, distance) {
                        (combiner.combine)(chunk, incoming.address, chunk.address);
                    }
                    distance *= 2;
                }
                if is_exclusive && self.pass(chunk, incoming, 1) {
                    copy(chunk.address, incoming.address, chunk.length);
                }
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    fn pass_value<T: Pod>(self, value: T, distance: usize) -> Option<T> {
        let mut earlier = T::zeroed();
        // SAFETY: both values are on the stack, and any bytes are a `Pod`.
        let received =
            unsafe { self.pass(Bytes::of(&value), Bytes::of_mut(&mut earlier), distance) };
        received.then_some(earlier)
    }

    /// Sends `data` on by `distance` ranks, and returns whether a member filled `incoming`.
    ///
    /// # Safety
    /// `data` may be read, and `incoming` is in SRAM and may be written.
    #[inline(never)]
    #[track_caller]
    unsafe fn pass(self, data: Bytes, incoming: Bytes, distance: usize) -> bool {
        let later = Some(self.rank() + distance).filter(|&rank| rank < self.size());
        let earlier = self.rank().checked_sub(distance);
        // SAFETY: both ranks are members', and the caller vouches for the buffers.
        unsafe {
            let peer = |rank| self.parts().0.peers().at(rank);
            shift(later.map(|rank| (peer(rank), data)), earlier.map(|rank| (peer(rank), incoming)));
        }
        earlier.is_some()
    }
}
