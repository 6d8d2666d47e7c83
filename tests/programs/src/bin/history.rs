//! Every PE hammers one location with mixed atomics, and keeps a history for the host to judge.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::{Event, Timer};

include!("../check.rs");

const CALLS: usize = 40;

symmetric! {
    static CELL: Atomic<u32>;
    /// This PE's clock before and after a barrier. All those spans share an instant.
    static BARRIER: [Sym<u32>; 2];
    /// Each call's kind, two operands, result, start and end.
    static HISTORY: [Sym<[u32; 6]>; CALLS];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let owner = shmem.pe(shmem.n_pes() / 3);
    let now = || Timer::Zero.elapsed();
    Timer::Zero.start(Event::Cycles);
    shmem.barrier_all();
    BARRIER[0].store(now());
    shmem.barrier_all();
    BARRIER[1].store(now());

    let mut seen = 0;
    for (call, record) in HISTORY.iter().enumerate() {
        let operand = mix(shmem.my_pe().number(), call);
        let kind = mix(operand as usize, 0) % 12;
        let (expected, start) = (seen, now());
        seen = match kind {
            0 => CELL.fetch_add(operand, owner),
            1 => CELL.fetch_xor(operand, owner),
            2 => CELL.fetch_mul(operand | 1, owner),
            3 => CELL.fetch_max(operand, owner),
            4 => CELL.swap(operand, owner),
            5 => CELL.fetch_update(|old| old.rotate_left(5) ^ operand, owner),
            6 => {
                CELL.sub(operand, owner);
                shmem.quiet();
                0
            }
            7 | 8 => CELL.fetch(owner),
            _ => CELL.compare_swap(expected, operand, owner),
        };
        record.store([kind, operand, expected, seen, start, now()]);
        dawdle(operand % 1024);
    }
}
