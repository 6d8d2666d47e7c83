//! What the predefined operators do.

use core::ffi::c_int;
use core::marker::PhantomData;
use core::ops::Sub;

use eshmem::message::raw::Buffer;
use eshmem::{Integer, Number, op};

use super::{
    AND, Combination, Combine, CombineInRegisters, LOGICAL_AND, LOGICAL_OR, LOGICAL_XOR, MAX, MIN,
    MIN_LOCATION, OR, Operator, PRODUCT, SUM, XOR,
};
use crate::base::Address;
use crate::base::memory::settle;
use crate::object::datatype::{Datatype, kind};

/// What a predefined operator does to two elements.
trait Kernel {
    /// Any bits make one.
    type Element: Copy;

    fn apply(operator: usize, left: Self::Element, right: Self::Element) -> Self::Element;
}

pub struct Functions {
    pub in_memory: Combine,
    pub in_registers: CombineInRegisters,
}

#[inline(always)]
fn functions<K: Kernel>() -> Option<Functions> {
    Some(Functions { in_memory: in_memory::<K>, in_registers: in_registers::<K> })
}

#[inline(always)]
pub fn functions_for(operator: usize, element: Datatype) -> Option<Functions> {
    let is_signed = element.kind() == kind::SIGNED;
    match (element.kind(), element.basic_size(), operator) {
        (kind::SIGNED | kind::UNSIGNED, 1, _) => integer::<u8, i8>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, 2, _) => integer::<u16, i16>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, 4, _) => integer::<u32, i32>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, _, _) => integer::<u64, i64>(operator, is_signed),
        (kind::FLOAT, 4, _) | (kind::COMPLEX, 8, SUM) => arithmetic::<f32>(operator),
        (kind::FLOAT, _, _) | (kind::COMPLEX, _, SUM) => arithmetic::<f64>(operator),
        (kind::COMPLEX, 8, PRODUCT) => functions::<ComplexProduct<f32>>(),
        (kind::COMPLEX, _, PRODUCT) => functions::<ComplexProduct<f64>>(),
        _ => None,
    }
}

#[inline(always)]
fn arithmetic<T: Number>(operator: usize) -> Option<Functions> {
    match operator {
        MAX | MIN => functions::<Extreme<T>>(),
        SUM => functions::<Sum<T>>(),
        PRODUCT => functions::<Product<T>>(),
        _ => None,
    }
}

/// Only the order of integers depends on their sign, so `S` shares the other functions of `U`.
#[inline(always)]
fn integer<U: Integer + From<bool>, S: Number>(
    operator: usize,
    is_signed: bool,
) -> Option<Functions> {
    match operator {
        MAX | MIN if is_signed => functions::<Extreme<S>>(),
        LOGICAL_AND..=XOR => functions::<Bits<U>>(),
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
    settle(right);
}

fn in_registers<K: Kernel>(left: u64, mut right: u64, operator: Operator) -> u64 {
    let (lefts, rights) =
        ((&raw const left).cast::<K::Element>(), (&raw mut right).cast::<K::Element>());
    for index in 0..size_of::<u64>() / size_of::<K::Element>() {
        // SAFETY: the element lies within each `u64`, and is aligned as that is.
        unsafe { *rights.add(index) = K::apply(operator.0, *lefts.add(index), *rights.add(index)) };
    }
    right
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
