//! Atomics on floats.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../operators.rs");

symmetric! {
    static SINGLE: Atomic<f32>;
    static DOUBLE: Atomic<f64>;
}

macro_rules! check_float {
    ($cell:expr, $type:ident) => {
        check_operators! { $cell, -1234.5 as $type;
            add fetch_add add_fetch (0.1) core::ops::Add::add;
            sub fetch_sub sub_fetch (7.25) core::ops::Sub::sub;
            mul fetch_mul mul_fetch (-1.1) core::ops::Mul::mul;
            div fetch_div div_fetch (3.0) core::ops::Div::div;
            rem fetch_rem rem_fetch (100.0) core::ops::Rem::rem;
            min fetch_min min_fetch (-2000.0) $type::min;
            max fetch_max max_fetch (5.0) $type::max;
        }
        check_exchanges(&$cell, [-0.5, 1.0, 1e30], |value| value * 0.5);
    };
}

#[eshmem::main]
fn main(shmem: Shmem) {
    check_float!(SINGLE, f32);
    check_float!(DOUBLE, f64);
    // A NaN equals nothing, so only a comparison of bits lets this finish.
    SINGLE.set(f32::NAN, shmem.my_pe());
    check!(SINGLE.update_fetch(|_| 2.0, shmem.my_pe()) == 2.0);
}
