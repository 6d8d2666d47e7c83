//! Estimates π from random points. PEs take batches from a shared counter, and sum their hits.

#![no_std]
#![no_main]

use eshmem::prelude::*;

const BATCHES: u32 = 64;
const POINTS_IN_BATCH: u32 = 1024;

symmetric! {
    /// Only PE 0's copy is used.
    static NEXT_BATCH: Atomic<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mut hits = 0;
    loop {
        let batch = NEXT_BATCH.fetch_inc(shmem.pe(0));
        if batch >= BATCHES {
            break;
        }
        hits += hits_in(batch);
    }

    let points = BATCHES * POINTS_IN_BATCH;
    let pi = 4.0 * shmem.world().sum(hits) as f32 / points as f32;
    if shmem.my_pe().number() == 0 {
        println!("pi is about {pi:.4}, from {points} points");
    }
    assert!((pi - core::f32::consts::PI).abs() < 0.02);
}

/// How many of a batch's points in the unit square lie in the unit circle. Each batch has its own
/// seed, so the answer does not depend on which PE takes it.
fn hits_in(batch: u32) -> u32 {
    let mut state = (batch + 1).wrapping_mul(0x9E37_79B9);
    let mut random = || {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        // The top bits as a fraction of a number from 1 up to 2.
        f32::from_bits(state >> 9 | 1.0f32.to_bits()) - 1.0
    };
    let mut is_hit = || {
        let (x, y) = (random(), random());
        x.fma(x, y * y) < 1.0
    };
    (0..POINTS_IN_BATCH).filter(|_| is_hit()).count() as u32
}
