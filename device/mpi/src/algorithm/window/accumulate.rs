//! Atomic updates of a window. The origin reads, combines and writes back under the target's
//! atomic guard, so they are atomic with SHMEM's too.

use core::ffi::c_int;
use core::mem::MaybeUninit;

use eshmem::__private::address_of;
use eshmem::message::raw::{Buffer, Remote};

use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, settle};
use crate::object::datatype::Datatype;
use crate::object::operator::{Combination, Combine, Operator};

/// The most that is updated under one taking of the guard, if no buffer has gaps.
const STAGE_BYTES: usize = 128;

/// What an accumulate does to each element.
#[derive(Clone, Copy)]
pub struct Update {
    operator: Operator,
    element: Datatype,
    /// `MPI_REPLACE` and `MPI_NO_OP` have none.
    combine: Option<Combine>,
}

impl Update {
    /// It is inlined, so that a constant operator and type pick their own arithmetic.
    #[inline(always)]
    pub fn new(operator: Operator, origin: Datatype, target: Datatype) -> Result<Self> {
        if operator == Operator::NO_OP {
            return Ok(Self { operator, element: target.element()?, combine: None });
        }
        let (element, other) = (origin.element()?, target.element()?);
        ensure(element == other, Error::UnequalTypes)?;
        let element = if origin.is_basic() { element } else { other };
        let combine = if operator.is_predefined() { operator.combine_for(element) } else { None };
        ensure(combine.is_some() || operator == Operator::REPLACE, Error::UserOperator)?;
        Ok(Self { operator, element, combine })
    }

    /// Updates `target` with `operand`, and gives as much of its old data as fits to `result`.
    ///
    /// # Safety
    /// `operand` is readable, and the other two are writable. All are made of the element.
    #[inline(never)]
    pub unsafe fn apply(&self, target: &Remote, operand: &Buffer, result: &Buffer) -> Result {
        let writes = self.operator != Operator::NO_OP;
        ensure(operand.bytes <= target.buffer.bytes, Error::Truncate)?;
        let bytes = if writes { operand.bytes } else { target.buffer.bytes };
        let mut stage = MaybeUninit::<[u64; 2 * STAGE_BYTES / 8]>::uninit();
        let (mut first, mut room) = (address_of(stage.as_mut_ptr()), STAGE_BYTES);
        let (mut step, mut _block) = (STAGE_BYTES, Scratch::NONE);
        let (size, extent) = (self.element.size(), self.element.extent());
        // Only data in one piece can be cut into parts.
        let has_gaps = [&target.buffer, operand, result].iter().any(|end| !end.shape.is_null());
        if has_gaps || size != extent {
            (step, room) = (bytes, (items_in(bytes, size) * extent).next_multiple_of(8));
            _block = Scratch::new(2 * room)?;
            first = _block.address();
        }
        let mut done = 0;
        while done < bytes {
            let length = step.min(bytes - done);
            let part = |whole: &Buffer| Buffer {
                address: whole.address.wrapping_add(done),
                bytes: whole.bytes.saturating_sub(done).min(length),
                shape: whole.shape,
            };
            let count = items_in(length, size) as c_int;
            let old = self.element.buffer(first, count)?;
            let new = Buffer { address: first + room, ..old };
            let how = Combination::new(self.operator, count, self.element, 0);
            // SAFETY: each part lies within its whole, and `old` and `new` each fit `room`. `how`
            // is of the operator and the element that `combine` was chosen for.
            unsafe {
                new.fill_from(&part(operand));
                target.exclusively(|far| {
                    old.fill_from(&part(&far));
                    if let Some(combine) = self.combine {
                        combine(address_of(&how).get(), old.address, &new);
                        settle(new.address.pointer::<u8>());
                    }
                    if writes {
                        part(&far).fill_from(&new);
                    }
                });
                part(result).fill_from(&old);
            }
            done += length;
        }
        Ok(())
    }
}

/// A division is slow, and most sizes are powers of two.
#[inline(always)]
fn items_in(mut bytes: usize, mut size: usize) -> usize {
    while size > 1 && size.is_multiple_of(2) {
        (bytes, size) = (bytes / 2, size / 2);
    }
    if size > 1 { bytes / size } else { bytes }
}

/// Gives the old value to `result`, and writes `value` if that was `expected`.
///
/// # Safety
/// `value` and `expected` are readable, and the other two are writable.
#[inline(never)]
pub unsafe fn compare_and_swap(
    target: &Remote,
    value: &Buffer,
    expected: &Buffer,
    result: &Buffer,
) {
    let (mut wanted, mut old) = ([0u64; 2], [0u64; 2]);
    let place =
        |value: &mut [u64; 2]| Buffer::dense(address_of(&raw mut *value), size_of_val(value));
    // SAFETY: each place is a local variable, and gets no more than its length.
    unsafe {
        place(&mut wanted).fill_from(expected);
        target.exclusively(|far| {
            place(&mut old).fill_from(&far);
            if old == wanted {
                far.fill_from(value);
            }
        });
        result.fill_from(&place(&mut old));
    }
}
