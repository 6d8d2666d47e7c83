//! What the predefined operators do.

use core::ffi::c_int;
use core::marker::PhantomData;
use core::mem::transmute_copy;
use core::ops::Sub;

use eshmem::message::raw::Buffer;
use eshmem::{Integer, Number, op};

use super::combination::{
    AND, Combination, Combine, LOGICAL_AND, LOGICAL_OR, LOGICAL_XOR, MAX, MIN, MIN_LOCATION, OR,
    PRODUCT, SUM, XOR,
};
use crate::base::Address;
use crate::object::datatype::{Datatype, kind};

/// What a predefined operator does to two elements.
trait Kernel {
    /// Any bits make one.
    type Element: Copy;

    fn apply(operator: usize, left: Self::Element, right: Self::Element) -> Self::Element;
}

#[inline(always)]
pub fn combine_for(operator: usize, element: Datatype) -> Option<Combine> {
    let is_signed = element.kind() == kind::SIGNED;
    match (element.kind(), element.basic_size(), operator) {
        (kind::SIGNED | kind::UNSIGNED, 1, _) => integer::<u8, i8>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, 2, _) => integer::<u16, i16>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, 4, _) => integer::<u32, i32>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, _, _) => integer::<u64, i64>(operator, is_signed),
        (kind::FLOAT, 4, _) | (kind::COMPLEX, 8, SUM) => arithmetic::<f32>(operator),
        (kind::FLOAT, _, _) | (kind::COMPLEX, _, SUM) => arithmetic::<f64>(operator),
        (kind::COMPLEX, 8, PRODUCT) => Some(in_memory::<ComplexProduct<f32>>),
        (kind::COMPLEX, _, PRODUCT) => Some(in_memory::<ComplexProduct<f64>>),
        _ => None,
    }
}

#[inline(always)]
fn arithmetic<T: Number>(operator: usize) -> Option<Combine> {
    match operator {
        MAX | MIN => Some(in_memory::<Extreme<T>>),
        SUM => Some(in_memory::<Sum<T>>),
        PRODUCT => Some(in_memory::<Product<T>>),
        _ => None,
    }
}

/// Only the order of integers depends on their sign, so `S` shares the other functions of `U`.
#[inline(always)]
fn integer<U: Integer + From<bool>, S: Number>(
    operator: usize,
    is_signed: bool,
) -> Option<Combine> {
    match operator {
        MAX | MIN if is_signed => Some(in_memory::<Extreme<S>>),
        LOGICAL_AND..=XOR => Some(in_memory::<Bits<U>>),
        _ => arithmetic::<U>(operator),
    }
}

/// Combines `count` elements that lie side by side.
///
/// # Safety
/// `left` and `right` each hold that many `T`, and `right` may be written.
#[inline(always)]
unsafe fn each<T: Copy>(left: Address, right: Address, count: usize, combine: impl Fn(T, T) -> T) {
    let [left, right] = [left, right].map(Address::pointer::<T>);
    for index in 0..count {
        // SAFETY: `index` is below the count that both hold.
        unsafe { *right.add(index) = combine(*left.add(index), *right.add(index)) };
    }
}

/// `T` is a word.
pub fn sum_words<T: Number>(left: u64, right: u64) -> u64 {
    const { assert!(size_of::<T>() == 4) };
    // SAFETY: a `u64` is as long as two `T`, and any bits make either.
    unsafe {
        let [[a, b], [c, d]]: [[T; 2]; 2] = [transmute_copy(&left), transmute_copy(&right)];
        transmute_copy(&[op::sum(a, c), op::sum(b, d)])
    }
}

macro_rules! kernels {
    ($($name:ident<T: $($bound:path),*>($operator:pat, $a:pat, $b:pat) -> $element:ty $body:block)*) => {$(
        struct $name<T>(PhantomData<T>);

        impl<T: $($bound +)*> Kernel for $name<T> {
            type Element = $element;

            #[inline(always)]
            fn apply($operator: usize, $a: $element, $b: $element) -> $element $body
        }
    )*};
}

kernels! {
    Sum<T: Number>(_, a, b) -> T {
        op::sum(a, b)
    }

    Product<T: Number>(_, a, b) -> T {
        op::product(a, b)
    }

    Extreme<T: Number>(operator, a, b) -> T {
        if (a < b) == (operator == MIN) { a } else { b }
    }

    Bits<T: Integer, From<bool>>(operator, mut a, mut b) -> T {
        let truth = |value: T| T::from(value != T::from(false));
        if matches!(operator, LOGICAL_AND | LOGICAL_OR | LOGICAL_XOR) {
            (a, b) = (truth(a), truth(b));
        }
        match operator {
            LOGICAL_AND | AND => op::and(a, b),
            LOGICAL_OR | OR => op::or(a, b),
            _ => op::xor(a, b),
        }
    }

    ComplexProduct<T: Number, Sub<Output = T>>(_, [a, b], [c, d]) -> [T; 2] {
        [op::product(a, c) - op::product(b, d), op::sum(op::product(a, d), op::product(b, c))]
    }
}

// The rest are `Combine` functions, and have its conditions.

unsafe fn in_memory<K: Kernel>(how: usize, left: Address, right: &Buffer) {
    // SAFETY: `how` is the address of a `Combination`.
    let operator = unsafe { Combination::at(how) }.operator;
    let count = right.bytes / size_of::<K::Element>();
    // SAFETY: `combine_for` chose `K` for the element of both buffers, which are equally long.
    unsafe { each(left, right.address, count, |a, b| K::apply(operator, a, b)) }
}

pub unsafe fn located<T: Number>(how: usize, left: Address, right: &Buffer) {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Located<T> {
        value: T,
        index: c_int,
    }

    // SAFETY: `how` is the address of a `Combination`.
    let Combination { operator, count, .. } = unsafe { Combination::at(how) };
    let combine = |a: Located<T>, b: Located<T>| {
        let a_wins = if a.value == b.value {
            a.index < b.index
        } else {
            (a.value < b.value) == (operator == MIN_LOCATION)
        };
        if a_wins { a } else { b }
    };
    // SAFETY: `combine_for` chose `T` as the value of the pairs, of which both hold `count`.
    unsafe { each(left, right.address, count as usize, combine) }
}
