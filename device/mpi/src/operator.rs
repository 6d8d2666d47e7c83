//! The operators of reductions.
//!
//! The choice of a kernel is inlined into the program, where it is nearly always constant. So a
//! program carries only the arithmetic that it uses.

use core::ffi::c_int;
use core::ptr::with_exposed_provenance_mut;

use eshmem::message::raw::Buffer;
use eshmem::{Integer, Number, op};

use crate::datatype::{Datatype, kind};
use crate::error::{Error, Result, ensure};
use crate::{allocate, give, release, variable};

/// `MPI_Op`: one of these, or else the address of a [`Custom`].
pub type Operator = usize;
const MAX: Operator = 1;
const MIN: Operator = 2;
const SUM: Operator = 3;
const PRODUCT: Operator = 4;
const LOGICAL_AND: Operator = 5;
const AND: Operator = 6;
const LOGICAL_OR: Operator = 7;
const OR: Operator = 8;
const LOGICAL_XOR: Operator = 9;
const XOR: Operator = 10;
const MIN_LOCATION: Operator = 11;
const MAX_LOCATION: Operator = 12;

struct Custom {
    function: Function,
    commutes: c_int,
}

type Function = unsafe extern "C" fn(usize, usize, *mut c_int, *mut Datatype);

/// Given a [`Combination`], makes the buffer the combination of the data at the address and itself.
pub type Kernel = unsafe fn(usize, usize, &Buffer);

/// What a kernel needs to know.
#[derive(Clone, Copy)]
pub struct Combination {
    /// A predefined operator, or the program's function.
    operator: usize,
    count: c_int,
    datatype: Datatype,
    /// From an item's origin to a buffer's address.
    offset: usize,
}

impl Combination {
    pub const NONE: Self = Self { operator: 0, count: 0, datatype: Datatype::NULL, offset: 0 };

    pub unsafe fn new(operator: Operator, count: c_int, datatype: Datatype, offset: usize) -> Self {
        // The program may free its operator while a reduction is under way.
        let operator =
            if operator > MAX_LOCATION { custom(operator).function as usize } else { operator };
        Self { operator, count, datatype, offset }
    }

    #[inline(always)]
    unsafe fn at(address: usize) -> Self {
        *with_exposed_provenance_mut(address)
    }
}

unsafe fn custom<'a>(operator: Operator) -> &'a Custom {
    &*with_exposed_provenance_mut(operator)
}

/// Combines elements that lie side by side.
#[inline(always)]
unsafe fn each<T: Copy>(left: usize, right: usize, count: usize, combine: impl Fn(T, T) -> T) {
    let [left, right] = [left, right].map(with_exposed_provenance_mut::<T>);
    (0..count).for_each(|index| *right.add(index) = combine(*left.add(index), *right.add(index)));
}

unsafe fn sum<T: Number>(_: usize, left: usize, right: &Buffer) {
    each(left, right.address, right.bytes / size_of::<T>(), op::sum::<T>);
}

unsafe fn extreme<T: Number>(how: usize, left: usize, right: &Buffer) {
    let wants_least = Combination::at(how).operator == MIN;
    each(left, right.address, right.bytes / size_of::<T>(), |a: T, b| {
        if (a < b) == wants_least { a } else { b }
    });
}

unsafe fn product<T: Number>(_: usize, left: usize, right: &Buffer) {
    each(left, right.address, right.bytes / size_of::<T>(), op::product::<T>);
}

unsafe fn bits<T: Integer + From<bool>>(how: usize, left: usize, right: &Buffer) {
    let (operator, zero) = (Combination::at(how).operator, T::from(false));
    each(left, right.address, right.bytes / size_of::<T>(), |mut a: T, mut b| {
        if matches!(operator, LOGICAL_AND | LOGICAL_OR | LOGICAL_XOR) {
            (a, b) = (T::from(a != zero), T::from(b != zero));
        }
        match operator {
            LOGICAL_AND | AND => op::and(a, b),
            LOGICAL_OR | OR => op::or(a, b),
            _ => op::xor(a, b),
        }
    });
}

unsafe fn complex_product<T: Number + core::ops::Sub<Output = T>>(
    _: usize,
    left: usize,
    right: &Buffer,
) {
    each(left, right.address, right.bytes / size_of::<[T; 2]>(), |[a, b]: [T; 2], [c, d]| {
        [op::product(a, c) - op::product(b, d), op::sum(op::product(a, d), op::product(b, c))]
    });
}

unsafe fn located<T: Number>(how: usize, left: usize, right: &Buffer) {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Located<T>(T, c_int);

    let Combination { operator, count, .. } = Combination::at(how);
    each(left, right.address, count as usize, |a: Located<T>, b| {
        let is_first =
            if a.0 == b.0 { a.1 < b.1 } else { (a.0 < b.0) == (operator == MIN_LOCATION) };
        if is_first { a } else { b }
    });
}

unsafe fn call_program(how: usize, left: usize, right: &Buffer) {
    let Combination { operator, mut count, mut datatype, offset } = Combination::at(how);
    let function = core::mem::transmute::<usize, Function>(operator);
    function(
        left.wrapping_sub(offset),
        right.address.wrapping_sub(offset),
        &mut count,
        &mut datatype,
    );
}

#[inline(always)]
fn arithmetic<T: Number>(operator: Operator) -> Option<Kernel> {
    match operator {
        MAX | MIN => Some(extreme::<T>),
        SUM => Some(sum::<T>),
        PRODUCT => Some(product::<T>),
        _ => None,
    }
}

/// Only the order of integers depends on their sign, so `S` shares the other kernels of `U`.
#[inline(always)]
fn integer<U: Integer + From<bool>, S: Number>(
    operator: Operator,
    is_signed: bool,
) -> Option<Kernel> {
    match operator {
        MAX | MIN if is_signed => Some(extreme::<S>),
        LOGICAL_AND..=XOR => Some(bits::<U>),
        _ => arithmetic::<U>(operator),
    }
}

/// The kernel of `operator` on `datatype`, if there is one.
#[inline(always)]
pub unsafe fn kernel(operator: Operator, datatype: Datatype) -> Option<Kernel> {
    if operator > MAX_LOCATION {
        return Some(call_program);
    }
    if operator >= MIN_LOCATION {
        let value = datatype.value_of_pair()?;
        return Some(match (value.kind(), value.basic_size()) {
            (kind::FLOAT, 4) => located::<f32>,
            (kind::FLOAT, _) => located::<f64>,
            (_, 2) => located::<i16>,
            _ => located::<i32>,
        });
    }
    let element = if datatype.is_basic() { datatype } else { element_of_array(datatype)? };
    let is_signed = element.kind() == kind::SIGNED;
    match (element.kind(), element.basic_size(), operator) {
        (kind::SIGNED | kind::UNSIGNED, 1, _) => integer::<u8, i8>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, 2, _) => integer::<u16, i16>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, 4, _) => integer::<u32, i32>(operator, is_signed),
        (kind::SIGNED | kind::UNSIGNED, _, _) => integer::<u64, i64>(operator, is_signed),
        (kind::FLOAT, 4, _) | (kind::COMPLEX, 8, SUM) => arithmetic::<f32>(operator),
        (kind::FLOAT, _, _) | (kind::COMPLEX, _, SUM) => arithmetic::<f64>(operator),
        (kind::COMPLEX, 8, PRODUCT) => Some(complex_product::<f32>),
        (kind::COMPLEX, _, PRODUCT) => Some(complex_product::<f64>),
        _ => None,
    }
}

/// The basic type of which `datatype` is an array with no gaps.
#[inline(never)]
unsafe fn element_of_array(datatype: Datatype) -> Option<Datatype> {
    let element = datatype.facts().ok()?.element;
    (element.is_basic() && datatype.buffer(0, 2).ok()?.shape.is_null()).then_some(element)
}

fn checked(operator: Operator) -> Result<Operator> {
    ensure(operator != 0, Error::Operator).and(Ok(operator))
}

functions! {
    fn MPI_Op_create(function: Option<Function>, commutes: c_int, operator: *mut Operator) {
        let (function, new) = (function.ok_or(Error::Argument)?, allocate::<Custom>(size_of::<Custom>())?);
        new.write(Custom { function, commutes: (commutes != 0).into() });
        give(operator, new.expose_provenance())?
    }

    fn MPI_Op_commutative(operator: Operator, commutes: *mut c_int) {
        give(commutes, if checked(operator)? > MAX_LOCATION { custom(operator).commutes } else { 1 })?
    }

    fn MPI_Op_free(place: *mut Operator) {
        let operator = variable(place)?;
        ensure(*operator > MAX_LOCATION, Error::Operator)?;
        release(custom(core::mem::take(operator)))
    }
}
