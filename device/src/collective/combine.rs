//! Applies an operator to runs of elements.

use core::mem::MaybeUninit;

use bytemuck::{Pod, cast};

use super::rendezvous::Bytes;
use crate::access;

/// The bytes of stack into which a slice's incoming elements go, a chunk at a time.
const SCRATCH_SIZE: usize = 256;

#[repr(C, align(16))]
pub(super) struct Scratch(MaybeUninit<[u8; SCRATCH_SIZE]>);

impl Scratch {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// An operator on whole runs of elements, which keeps the algorithms free of their type.
#[derive(Clone, Copy)]
pub(super) struct Combiner<'a> {
    /// Rounds a length down to whole elements and doublewords. It is 0 where no mask does.
    pub(super) mask: usize,
    /// A whole number of elements that fits [`Scratch`].
    pub(super) chunk: usize,
    /// Takes the result's bytes, and the addresses of the left and right operands.
    pub(super) combine: &'a dyn Fn(Bytes, usize, usize),
}

impl<'a> Combiner<'a> {
    /// `combine` comes from [`on_runs`] for the same `T`.
    #[inline(always)]
    pub(super) fn new<T>(combine: &'a dyn Fn(Bytes, usize, usize)) -> Self {
        const {
            let fits = size_of::<T>() <= SCRATCH_SIZE && align_of::<T>() <= align_of::<Scratch>();
            assert!(fits && size_of::<T>() > 0, "elements must have 1 to 256 bytes");
        }
        let element = size_of::<T>();
        let mask = if element.is_power_of_two() { !(element.max(16) - 1) } else { 0 };
        Self { mask, chunk: SCRATCH_SIZE / element * element, combine }
    }
}

/// Applies `operator` to runs of elements.
///
/// # Safety
/// The result is only given runs of `T` that may be read, and a result that may be written.
#[inline(always)]
pub(super) unsafe fn on_runs<T: Pod>(operator: impl Fn(T, T) -> T) -> impl Fn(Bytes, usize, usize) {
    move |result, mut left, mut right| {
        let (mut to, end) = (result.address, result.address + result.length);
        // Words go four at a time, in doublewords.
        if size_of::<T>() == 4 && result.length >= 16 && (to | left | right) & 7 == 0 {
            core::hint::cold_path();
            let pair = |left: u64, right: u64| -> u64 {
                let [[a, b], [c, d]]: [[T; 2]; 2] = [cast(left), cast(right)];
                cast([operator(a, c), operator(b, d)])
            };
            let last = to + (result.length & !15);
            while to != last {
                // SAFETY: the caller's promise, and 16 aligned bytes are left.
                unsafe {
                    let (a, b) = (access::load(left), access::load(right));
                    let (c, d) = (access::load(left + 8), access::load(right + 8));
                    let (first, second) = (pair(a, b), pair(c, d));
                    access::store(to, first);
                    access::store(to + 8, second);
                }
                (to, left, right) = (to + 16, left + 16, right + 16);
            }
        }
        while to != end {
            // SAFETY: the caller's promise.
            unsafe { access::store(to, operator(access::load(left), access::load(right))) };
            let size = size_of::<T>();
            (to, left, right) = (to + size, left + size, right + size);
        }
    }
}
