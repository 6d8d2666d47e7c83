//! The algorithms that only long data takes: the chain, halving, and gets that the owner sends.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

const WORDS: usize = 1290;

symmetric! {
    static SOURCE: [Sym<u32>; WORDS];
    static RESULT: [Sym<u32>; WORDS];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, world) = (shmem.my_pe(), shmem.world());
    SOURCE.iter().enumerate().for_each(|(index, cell)| cell.store(word(me.number(), index)));

    let root = world.size() / 2;
    world.broadcast_slice(if world.rank() == root { &SOURCE[1..] } else { &RESULT[1..] }, root);
    check!(world.rank() == root || holds(1..WORDS, root));

    // The operator does not commute: it keeps the first rank's top half and the last one's bottom.
    for range in [0..2, 1..8, 0..64, 1..100, 0..402] {
        RESULT[range.end].store(7);
        let ends = |first: u32, last: u32| first & !0xFFFF | last & 0xFFFF;
        world.reduce_into(&RESULT[range.clone()], &SOURCE[range.clone()], ends);
        check!(RESULT[range.end].load() == 7);
        let expected = |index| ends(word(0, index), word(world.size() - 1, index));
        check!(range.clone().all(|index| RESULT[index].load() == expected(index)), "{}", range.end);
    }

    // All get from one PE, which also wants its second channel for puts.
    shmem.barrier_all();
    let owner = shmem.pe(0);
    shmem.session(|session| {
        session.put(&RESULT[200..300], &SOURCE[200..300], me.next());
        session.put(&RESULT[300..400], &SOURCE[300..400], me.next());
        session.get(&RESULT[1..100], &SOURCE[1..100], owner);
        shmem.get(&RESULT[100..200], &SOURCE[100..200], owner);
        check!(holds(100..200, 0));
    });
    check!(holds(1..100, 0));
    shmem.barrier_all();
    check!(holds(200..400, me.previous().number()));
}

fn word(pe: usize, index: usize) -> u32 {
    (((pe << 11) + index) as u32).wrapping_mul(0x1_0001)
}

#[inline(never)]
fn holds(mut range: core::ops::Range<usize>, pe: usize) -> bool {
    range.all(|index| RESULT[index].load() == word(pe, index))
}
