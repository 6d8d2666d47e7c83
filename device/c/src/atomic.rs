//! Atomics and locks.

use core::arch::asm;
use core::ffi::c_int;

use eshmem::__private::{fail, module_role, unscoped_session};
use eshmem::{Atomic, Integer, Lock, Number};

use crate::{Address, object, pe};

module_role!(Synchronising);

/// The operators of atomics, as `names.c` numbers them.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "C makes the values")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Swap,
}

/// What an atomic returns, as `names.c` numbers it.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "C makes the values")]
enum Form {
    Nothing,
    Old,
    New,
    /// The old value, without waiting for the update to arrive.
    OldEarly,
}

/// The form that does not wait for its update to arrive.
#[inline(always)]
fn early<T: Number>(atomic: &Atomic<T>) -> &Atomic<T, false> {
    // SAFETY: the session is given no buffer.
    unsafe { unscoped_session() }.atomic(atomic)
}

/// Adds to what inlining its caller seems to cost, and emits nothing. An update takes some 75 bytes
/// inline and a call 17, so it should be inlined only where the program has one call of it.
#[inline(always)]
fn discourage_copies() {
    macro_rules! weigh {
        ($($unit:tt)*) => {
            // SAFETY: the assembly is empty.
            unsafe { $(asm!($unit, options(nomem, nostack));)* }
        };
    }
    weigh!("" "" "" "" "" "" "" "" "" "" "" "");
}

macro_rules! in_form {
    ($form:ident, $atomic:ident.[$post:ident $fetch:ident]($value:ident, $pe:ident)) => {
        match $form {
            Form::Nothing => {
                $atomic.$post($value, $pe);
                $value
            }
            Form::OldEarly => early($atomic).$fetch($value, $pe),
            _ => $atomic.$fetch($value, $pe),
        }
    };
}

/// The operators of `shmem.h`.
macro_rules! standard {
    ($($type:ident: $($operator:ident $methods:tt)*;)*) => {$(entries! { $type:
        fn atomic(operator: Operator, form: Form, at: Address, value: $type, number: c_int) -> $type {
            // SAFETY: the program passes a symmetric variable of this type.
            let (at, pe) = (unsafe { object::<Atomic<$type>>(at) }, pe(number));
            match operator {
                $(Operator::$operator => {
                    discourage_copies();
                    in_form!(form, at.$methods(value, pe))
                })*
                _ => in_form!(form, at.[set swap](value, pe)),
            }
        }
    })*};
}

standard! {
    u32: Add [add fetch_add] And [and fetch_and] Or [or fetch_or] Xor [xor fetch_xor];
    u64: Add [add fetch_add] And [and fetch_and] Or [or fetch_or] Xor [xor fetch_xor];
    f32: ;
    f64: ;
}

#[inline(always)]
fn arithmetic<T: Number>(operator: Operator, old: T, value: T) -> T {
    match operator {
        Operator::Add => old.plus(value),
        Operator::Sub => old.minus(value),
        Operator::Mul => old.times(value),
        Operator::Div | Operator::Rem if !value.can_divide() => divided_by_zero(),
        Operator::Div => old.divided(value).0,
        Operator::Rem => old.divided(value).1,
        Operator::Min => old.least(value),
        Operator::Max => old.greatest(value),
        _ => value,
    }
}

#[inline(always)]
fn bitwise<T: Integer>(operator: Operator, old: T, (value, shift): (T, u32)) -> T {
    match operator {
        Operator::And => old & value,
        Operator::Or => old | value,
        Operator::Xor => old ^ value,
        Operator::Shl => old.shifted_left(shift),
        Operator::Shr => old.shifted_right(shift),
        _ => arithmetic(operator, old, value),
    }
}

#[cold]
#[inline(never)]
fn divided_by_zero() -> ! {
    fail!("attempt to divide an atomic by zero")
}

/// The operators of `shmemx.h`. A copy of the guarded update for each would slow every build.
macro_rules! extended {
    ($apply:ident, $operand:expr, $($type:ident)*) => {$(entries! { $type:
        fn update(operator: Operator, form: Form, at: Address, value: $type, number: c_int) -> $type {
            let update = |old| $apply(operator, old, $operand(value));
            // SAFETY: the program passes a symmetric variable of this type.
            let old = unsafe { object::<Atomic<$type>>(at) }.fetch_update(update, pe(number));
            if let Form::New = form { update(old) } else { old }
        }
    })*};
}

extended!(bitwise, |value| (value, i128::from(value) as u32), i8 u8 i16 u16 i32 u32 i64 u64);
extended!(arithmetic, |value| value, f32 f64);

macro_rules! compare_swap {
    ($($type:ident)*) => {$(entries! { $type:
        fn compare_swap(form: Form, at: Address, old: $type, new: $type, number: c_int) -> $type {
            // SAFETY: the program passes a symmetric variable of this type.
            let at = unsafe { object::<Atomic<$type>>(at) };
            match form {
                Form::OldEarly => early(at).compare_swap(old, new, pe(number)),
                _ => at.compare_swap(old, new, pe(number)),
            }
        }
    })*};
}

compare_swap!(u8 u16 u32 u64 f32 f64);

entries! {
    fn set_lock(lock: Address) {
        // SAFETY: the program passes a symmetric `long` that it uses only as a lock.
        unsafe { core::mem::forget(object::<Lock>(lock).lock()) };
    }

    fn test_lock(lock: Address) -> c_int {
        // SAFETY: the program passes a symmetric `long` that it uses only as a lock.
        unsafe { object::<Lock>(lock).try_lock().map(core::mem::forget).is_none().into() }
    }

    fn clear_lock(lock: Address) {
        // SAFETY: the program passes a lock that this PE holds, and whose guard was forgotten.
        unsafe { object::<Lock>(lock).unlock() };
    }
}
