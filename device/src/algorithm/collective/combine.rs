//! Applies an operator to runs of elements.

use core::mem::MaybeUninit;

use bytemuck::{Pod, cast};

use super::bytes::Bytes;
use crate::chip::access;
use crate::chip::address::LocalAddress;

/// The bytes of stack into which a slice's incoming elements go, a chunk at a time.
const SCRATCH_SIZE: usize = 256;
/// The bytes that one pass of the loop over words combines.
const PASS: usize = 32;

#[repr(C, align(16))]
pub struct Scratch(MaybeUninit<[u8; SCRATCH_SIZE]>);

impl Scratch {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// An operator on whole runs of elements, which keeps the algorithms free of their type.
#[derive(Clone, Copy)]
pub struct Combiner<'a> {
    /// Rounds a length down to whole elements and passes. It is 0 where no mask does.
    pub mask: usize,
    /// A whole number of elements that fits [`Scratch`].
    pub chunk: usize,
    /// Takes the result's bytes, and the addresses of the left and right operands.
    pub combine: &'a dyn Fn(Bytes, LocalAddress, LocalAddress),
}

impl<'a> Combiner<'a> {
    /// `combine` comes from [`on_runs`] for the same `T`.
    #[inline(always)]
    pub fn new<T>(combine: &'a dyn Fn(Bytes, LocalAddress, LocalAddress)) -> Self {
        const {
            let fits = size_of::<T>() <= SCRATCH_SIZE && align_of::<T>() <= align_of::<Scratch>();
            assert!(fits && size_of::<T>() > 0, "elements must have 1 to 256 bytes");
        }
        let element = size_of::<T>();
        let mask = if element.is_power_of_two() { !(element.max(PASS) - 1) } else { 0 };
        Self { mask, chunk: SCRATCH_SIZE / element * element, combine }
    }
}

/// Applies `operator` to runs of elements.
///
/// # Safety
/// The closure is given only runs of `T` of one length: two to read, and one to write.
#[inline(always)]
pub unsafe fn on_runs<T: Pod>(
    operator: impl Fn(T, T) -> T,
) -> impl Fn(Bytes, LocalAddress, LocalAddress) {
    move |result, mut left, mut right| {
        let (mut to, end) = (result.address, result.address + result.length);
        // Words go eight at a time, in doublewords.
        let are_aligned = (to.get() | left.get() | right.get()).is_multiple_of(8);
        if size_of::<T>() == 4 && result.length >= PASS && are_aligned {
            let last = to + result.length / PASS * PASS;
            while to != last {
                // SAFETY: all three runs are aligned here, and have a pass left.
                unsafe {
                    let pair = |offset: usize| -> u64 {
                        let left: [T; 2] = cast(access::load::<u64>(left + offset));
                        let right: [T; 2] = cast(access::load::<u64>(right + offset));
                        cast([operator(left[0], right[0]), operator(left[1], right[1])])
                    };
                    // Every load comes before the first store, so that floats overlap.
                    let [first, second, third, fourth] = [pair(0), pair(8), pair(16), pair(24)];
                    access::store(to, first);
                    access::store(to + 8, second);
                    access::store(to + 16, third);
                    access::store(to + 24, fourth);
                }
                (to, left, right) = (to + PASS, left + PASS, right + PASS);
            }
        }
        while to != end {
            // SAFETY: `to` is short of the end, so each run has another `T`.
            unsafe { access::store(to, operator(access::load(left), access::load(right))) };
            let size = size_of::<T>();
            (to, left, right) = (to + size, left + size, right + size);
        }
    }
}
