//! A sample sort. Afterwards each PE's keys are in order, and come before those of the next PE.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::vec;

use eshmem::OutOfMemory;
use eshmem::prelude::*;

const KEYS_ON_PE: usize = 256;
/// More samples share the keys out more evenly.
const SAMPLES_ON_PE: usize = 8;

symmetric! {
    /// How many keys have been sent to this PE.
    static RECEIVED: Atomic<usize>;
}

#[eshmem::main]
fn main(shmem: Shmem) -> Result<(), OutOfMemory> {
    let (me, world) = (shmem.my_pe(), shmem.world());
    let mut keys = [0; KEYS_ON_PE];
    for (index, key) in keys.iter_mut().enumerate() {
        *key = scramble((me.number() * KEYS_ON_PE + index) as u32);
    }
    let checksum = |keys: &[u32]| world.sum(keys.iter().map(|&key| scramble(key)).fold(0, op::sum));
    let checksum_before = checksum(&keys);

    // Every PE sorts the same samples, so all agree on which keys belong where.
    let mut samples = vec![0; SAMPLES_ON_PE * world.size()];
    world.fcollect(&mut samples[..], &keys[..SAMPLES_ON_PE]);
    samples.sort_unstable();
    keys.sort_unstable();

    let inbox = shmem.alloc::<Sym<u32>>(4 * KEYS_ON_PE)?;
    let mut unsent = &keys[..];
    for pe in shmem.pes() {
        let limit = samples.get((pe.number() + 1) * SAMPLES_ON_PE);
        let count = unsent.partition_point(|key| limit.is_none_or(|limit| key < limit));
        let (part, rest) = unsent.split_at(count);
        // The atomic reserves room in the other PE's inbox.
        let start = RECEIVED.fetch_add(count, pe);
        shmem.put(&inbox[start..start + count], part, pe);
        unsent = rest;
    }

    let mut inbox = inbox.into_local();
    let sorted = &mut inbox[..RECEIVED.load()];
    sorted.sort_unstable();

    let greatest_before = world.exclusive_scan(sorted.last().copied().unwrap_or(0), 0, op::max);
    assert!(sorted.first().is_none_or(|&least| least >= greatest_before));
    assert!(checksum(sorted) == checksum_before);
    let (total, most) = (world.sum(sorted.len()), world.reduce(sorted.len(), op::max));
    if me.number() == 0 {
        println!("sorted {total} keys; the fullest PE has {most}");
    }
    Ok(())
}

fn scramble(number: u32) -> u32 {
    let mixed = number.wrapping_add(1).wrapping_mul(0x9E37_79B9);
    (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D)
}
