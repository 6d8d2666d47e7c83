//! Atomics and locks.

use core::ffi::c_int;

use eshmem::__private::unscoped_session;
use eshmem::{Atomic, Integer, Lock, Number, Pe};

use crate::{Address, object, pe};

/// The operators of atomics and reductions, as `names.c` numbers them.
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

macro_rules! in_form {
    ($form:ident, $atomic:ident.[$post:ident $old:ident $new:ident]($value:ident as $operand:expr, $pe:ident)) => {
        match $form {
            Form::Nothing => {
                $atomic.$post($operand, $pe);
                $value
            }
            Form::Old => $atomic.$old($operand, $pe),
            Form::New => $atomic.$new($operand, $pe),
            // SAFETY: an atomic borrows no buffer.
            Form::OldEarly => unsafe { unscoped_session() }.atomic($atomic).$old($operand, $pe),
        }
    };
}

#[inline(always)]
fn arithmetic<T: Number>(operator: Operator, form: Form, at: &Atomic<T>, value: T, pe: Pe) -> T {
    match operator {
        Operator::Add => in_form!(form, at.[add fetch_add add_fetch](value as value, pe)),
        Operator::Sub => in_form!(form, at.[sub fetch_sub sub_fetch](value as value, pe)),
        Operator::Mul => in_form!(form, at.[mul fetch_mul mul_fetch](value as value, pe)),
        Operator::Div => in_form!(form, at.[div fetch_div div_fetch](value as value, pe)),
        Operator::Rem => in_form!(form, at.[rem fetch_rem rem_fetch](value as value, pe)),
        Operator::Min => in_form!(form, at.[min fetch_min min_fetch](value as value, pe)),
        Operator::Max => in_form!(form, at.[max fetch_max max_fetch](value as value, pe)),
        _ => in_form!(form, at.[set swap swap](value as value, pe)),
    }
}

#[inline(always)]
fn bitwise<T: Integer>(
    operator: Operator,
    form: Form,
    at: &Atomic<T>,
    (value, shift): (T, u32),
    pe: Pe,
) -> T {
    match operator {
        Operator::And => in_form!(form, at.[and fetch_and and_fetch](value as value, pe)),
        Operator::Or => in_form!(form, at.[or fetch_or or_fetch](value as value, pe)),
        Operator::Xor => in_form!(form, at.[xor fetch_xor xor_fetch](value as value, pe)),
        Operator::Shl => in_form!(form, at.[shl fetch_shl shl_fetch](value as shift, pe)),
        Operator::Shr => in_form!(form, at.[shr fetch_shr shr_fetch](value as shift, pe)),
        _ => arithmetic(operator, form, at, value, pe),
    }
}

macro_rules! atomics {
    ($apply:ident, $operand:expr, $($type:ident)*) => {$(entries! { $type:
        fn atomic(operator: Operator, form: Form, at: Address, value: $type, number: c_int) -> $type {
            $apply(operator, form, object::<Atomic<$type>>(at), $operand(value), pe(number))
        }

        fn compare_swap(form: Form, at: Address, old: $type, new: $type, number: c_int) -> $type {
            let at = object::<Atomic<$type>>(at);
            match form {
                Form::OldEarly => unscoped_session().atomic(at).compare_swap(old, new, pe(number)),
                _ => at.compare_swap(old, new, pe(number)),
            }
        }
    })*};
}

atomics!(bitwise, |value| (value, value as u32), i8 u8 i16 u16 i32 u32 i64 u64);
atomics!(arithmetic, |value| value, f32 f64);

entries! {
    fn set_lock(lock: Address) {
        core::mem::forget(object::<Lock>(lock).lock());
    }

    fn test_lock(lock: Address) -> c_int {
        object::<Lock>(lock).try_lock().map(core::mem::forget).is_none().into()
    }

    fn clear_lock(lock: Address) {
        object::<Lock>(lock).unlock();
    }
}
