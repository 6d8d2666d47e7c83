//! Reductions and scans.

use core::ops::{Add, Mul, Sub};

use eshmem::__private::{address_of, copy, module_role};
use eshmem::{Pod, Sym, op};
use eshmem_contract::probe;

use crate::collective::destination;
use crate::team::{Handle, team};
use crate::{Address, cells, object};

module_role!(Internal);

/// Puts this PE's `count` elements into the destination, where they are combined in place.
///
/// # Safety
/// Both ends hold that many.
#[inline(always)]
unsafe fn in_place<'a, T: Pod>(to: Address, from: Address, count: usize) -> &'a [Sym<T>] {
    // SAFETY: both ends hold `count` elements.
    unsafe {
        let data = destination(to, count);
        if to != from {
            copy(address_of(to), address_of(from), size_of_val(data));
        }
        data
    }
}

/// # Safety
/// The handle is null, predefined or live, and both ends hold `count` elements.
#[inline(always)]
unsafe fn reduce<T: Pod>(
    handle: Handle,
    [to, from]: [Address; 2],
    count: usize,
    operator: impl Fn(T, T) -> T,
    as_pointer: fn(T, T) -> T,
) {
    probe::Reduce(to, from, count, size_of::<T>());
    // SAFETY: the handle is null, predefined or live, and both ends hold `count` elements.
    unsafe {
        match count {
            0 => {}
            // In DRAM, the operand and the result need the care that a run gets.
            1 if !cfg!(symmetric_dram) => {
                // Operators share this code. In a program that uses one, the pointer folds away.
                let result = team(handle).reduce(object::<Sym<T>>(from).load(), as_pointer);
                object::<Sym<T>>(to).store(result);
            }
            _ => {
                let source = cells::<T>(from, count);
                team(handle).reduce_into(destination::<T>(to, count), source, operator);
            }
        }
    }
}

fn complex_sum<T: Add<Output = T>>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a + c, b + d]
}

fn complex_product<T>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2]
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
{
    [a * c - b * d, a * d + b * c]
}

macro_rules! reductions {
    ($name:ident = $operator:path: $($type:ident)*) => {$(entries! { $type:
        fn $name(handle: Handle, to: Address, from: Address, count: usize) {
            // SAFETY: a handle is null, predefined or a live team's. Both ends hold `count`
            // elements.
            unsafe { reduce::<$type>(handle, [to, from], count, $operator, $operator) };
        }
    })*};
}

macro_rules! scans {
    ($operator:path: $($type:ident)*) => {$(entries! { $type:
        fn scan(handle: Handle, to: Address, from: Address, count: usize, is_exclusive: bool) {
            // SAFETY: a handle is null, predefined or a live team's. Both ends hold `count`
            // elements.
            unsafe {
                if count != 0 {
                    probe::Reduce(to, from, count, size_of::<$type>());
                    let (team, data) = (team(handle), in_place::<$type>(to, from, count));
                    if is_exclusive {
                        team.exclusive_scan_slice(data, <$type>::default(), $operator);
                    } else {
                        team.inclusive_scan_slice(data, $operator);
                    }
                }
            }
        }
    })*};
}

#[allow(non_camel_case_types)]
type c32 = [f32; 2];
#[allow(non_camel_case_types)]
type c64 = [f64; 2];

// A signed integer takes the unsigned type's entry, wherever the sign makes no difference.
reductions!(and = op::and: u8 u16 u32 u64);
reductions!(or = op::or: u8 u16 u32 u64);
reductions!(xor = op::xor: u8 u16 u32 u64);
reductions!(min = op::min: i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
reductions!(max = op::max: i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
reductions!(sum = op::sum: u8 u16 u32 u64 f32 f64);
reductions!(prod = op::product: u8 u16 u32 u64 f32 f64);
reductions!(sum = complex_sum: c32 c64);
reductions!(prod = complex_product: c32 c64);
scans!(op::sum: u8 u16 u32 u64 f32 f64);
scans!(complex_sum: c32 c64);
