//! Times three hot loops. The test puts set-up code where the comments ask for it.

#![no_std]
#![no_main]
#![allow(unused)]

use core::hint::black_box;

use eshmem::prelude::*;

static TABLE: [u16; 128] = {
    let (mut table, mut at) = ([0; 128], 0);
    while at < table.len() {
        table[at] = (at * at % 251) as u16;
        at += 1;
    }
    table
};

symmetric! { static SINK: Sym<u32>; }

#[inline(never)]
fn scale(to: &mut [f32], from: &[f32]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += 2.0 * from);
}

#[eshmem::main]
fn main() {
    let (mut state, n) = (SINK.load(), black_box(500));
    /* SET-UP */
    let (xs, mut ys): ([f32; 500], _) = (core::array::from_fn(|at| at as f32), [0.0; 500]);

    let mut hash = 0;
    let in_main = timer::measure(|| {
        hash = black_box((0..n).fold(black_box(n), |hash: u32, at| hash.rotate_left(5) ^ at));
    });
    /* SET-UP */

    let in_callee = timer::measure(|| scale(&mut ys[..n as usize], black_box(&xs)));
    /* SET-UP */

    let mut sum = 0;
    let with_table = timer::measure(|| {
        let step = |sum: u32, _| sum + u32::from(TABLE[sum as usize % 128]);
        sum = black_box((0..n).fold(black_box(n), step));
    });

    println!("{} {} {}\n{hash} {sum} {}", in_main.0, in_callee.0, with_table.0, ys[499]);
    println!("{state}");
}
