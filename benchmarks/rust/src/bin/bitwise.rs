//! The bitwise atomics, aimed at the next PE and then at PE 0.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{REPEATS, report_as, time};
use eshmem::prelude::*;

symmetric! {
    static CELL: Atomic<u32>;
}

/// Each round uses one of these.
const BITS: u32 = (1 << REPEATS) - 1;

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    for is_crowded in [false, true] {
        let pe = if is_crowded { shmem.pe(0) } else { me.next() };
        let is_target = !is_crowded || me == pe;
        let flipped = if !is_crowded || shmem.n_pes() % 2 == 1 { BITS } else { 0 };
        let suffix = if is_crowded { " on one PE" } else { "" };
        macro_rules! row {
            ($name:ident, $first:expr, $last:expr) => {
                CELL.set($first, me);
                let cycles = time(shmem, |round| _ = CELL.$name($first ^ (1 << round), pe));
                report_as(stringify!($name), suffix, 4, cycles, !is_target || CELL.load() == $last);
            };
        }
        row!(and, !0, !BITS);
        row!(fetch_and, !0, !BITS);
        row!(or, 0, BITS);
        row!(fetch_or, 0, BITS);
        row!(xor, 0, flipped);
        row!(fetch_xor, 0, flipped);
    }
}
