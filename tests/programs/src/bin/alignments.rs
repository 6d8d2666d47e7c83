//! Put and get for every length from 0 to 130 and every pair of alignments.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

const ROOM: usize = 160;
const GUARD: u8 = 0xFF;
const GUARDS: [u64; ROOM / 8] = [u64::MAX; ROOM / 8];

symmetric! {
    static SOURCE: [Sym<u8>; ROOM];
    static TARGET: [Sym<u8>; ROOM];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    check!((SOURCE.as_ptr().addr() | TARGET.as_ptr().addr()).is_multiple_of(8));
    SOURCE.iter().zip(0..).for_each(|(cell, byte)| cell.store(byte));
    clear(shmem);
    let is_put = argument() == "put";
    for length in 0..=130 {
        for (to, from) in (0..64).map(|pair| (8 + pair / 8, pair % 8)) {
            let (target, source) = (&TARGET[to..to + length], &SOURCE[from..from + length]);
            shmem.barrier_all();
            if is_put {
                shmem.put(target, source, me.next());
                shmem.barrier_all();
            } else {
                shmem.get(target, source, me.next());
            }
            let guards = [&TARGET[..to], &TARGET[to + length..]];
            let is_right = target.iter().zip(from..).all(|(cell, byte)| cell.load() == byte as u8)
                && guards.iter().all(|guard| guard.iter().all(|cell| cell.load() == GUARD));
            check!(is_right, "{length} bytes from offset {from} to offset {to}");
            clear(shmem);
        }
    }
}

fn clear(shmem: Shmem) {
    shmem.put(&TARGET, bytemuck::bytes_of(&GUARDS), shmem.my_pe());
}
