//! The atomics that do arithmetic or replace a value, aimed at the next PE and then at PE 0.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{REPEATS, report_as, time};
use eshmem::prelude::*;

symmetric! {
    static CELL: Atomic<u32>;
    static CELLS: [Atomic<u32>; 16];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    for is_crowded in [false, true] {
        let pe = if is_crowded { shmem.pe(0) } else { me.next() };
        let is_target = !is_crowded || me == pe;
        let calls = if is_crowded { REPEATS * shmem.n_pes() as u32 } else { REPEATS };
        let suffix = if is_crowded { " on one PE" } else { "" };
        macro_rules! row {
            ($name:literal, $step:expr, $last:expr) => {
                CELL.set(7, me);
                let cycles = time(shmem, |_| _ = $step);
                report_as($name, suffix, 4, cycles, !is_target || CELL.load() == $last);
            };
        }
        row!("set", CELL.set(9, pe), 9);
        row!("swap", CELL.swap(9, pe), 9);
        row!("inc", CELL.inc(pe), 7 + calls);
        row!("fetch_inc", CELL.fetch_inc(pe), 7 + calls);
        row!("add", CELL.add(2, pe), 7 + 2 * calls);
        row!("fetch_add", CELL.fetch_add(2, pe), 7 + 2 * calls);
        row!("compare_swap that fails", CELL.compare_swap(1, 2, pe), 7);

        let cycles = time(shmem, |round| _ = CELL.compare_swap(8 + round, round, pe));
        let is_right = !is_target || CELL.load() == 7;
        report_as("changing compare_swap that fails", suffix, 4, cycles, is_right);

        let mut sum = 0;
        let cycles = time(shmem, |_| sum += CELL.fetch(pe));
        report_as("fetch", suffix, 4, cycles, sum == 7 * REPEATS);

        let own = &CELLS[me.number() % 16];
        own.set(0, pe);
        let cycles = time(shmem, |round| _ = own.compare_swap(round, round + 1, pe));
        report_as("compare_swap", suffix, 4, cycles, own.fetch(pe) == REPEATS);
    }
}
