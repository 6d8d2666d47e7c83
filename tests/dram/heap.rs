//! Seeded changes to a symmetric heap that spans SRAM and DRAM. It needs `--symmetric-dram`.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::{Placement, Shared};

include!("../programs/src/check.rs");

const SLOTS: usize = 6;

/// The cells that are watched: the first, and the last of a block of this length.
fn ends(block: &[Sym<u8>]) -> [&Sym<u8>; 2] {
    [&block[0], &block[block.len() - 1]]
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, next) = (shmem.my_pe().number(), shmem.my_pe().next());
    let stamp = |slot, pe| mix(slot, pe) as u8 | 1;
    let mut blocks: [Option<Shared<Sym<u8>>>; SLOTS] = Default::default();
    let Ok(first) = shmem.alloc::<Sym<u8>>(33_000) else { shmem.global_exit(2) };
    let lowest = first.as_ptr();
    first.free();
    for round in 0..48 {
        let draw = |index, count: usize| mix(round, index) as usize % count;
        let (slot, length) = (draw(0, SLOTS), 2 + draw(1, [60, 9_000, 36_000][draw(2, 3)]));
        let alignment = 1 << draw(3, 12);
        match blocks[slot].take() {
            None => {
                let placed = shmem.alloc_placed(length, Placement::ANYWHERE.aligned(alignment));
                let Ok(block): Result<Shared<Sym<u8>>, _> = placed else { shmem.global_exit(2) };
                check!(block.as_ptr().addr() % alignment == 0, "round {round}");
                check!(ends(&block).iter().all(|cell| cell.load() == 0), "round {round}");
                blocks[slot] = Some(block);
            }
            Some(block) if draw(4, 2) == 0 => block.free(),
            Some(mut block) => {
                let old = block.len();
                check!(block.resize(length).is_ok(), "round {round}");
                check!(block[0].load() == stamp(slot, me), "round {round}");
                if length > old {
                    check!(block[old - 1].load() == stamp(slot, me), "round {round}");
                    check!(block[old].load() == 0 && block[length - 1].load() == 0);
                }
                blocks[slot] = Some(block);
            }
        }
        shmem.barrier_all();
        for cell in blocks[slot].iter().flat_map(|block| ends(block)) {
            cell.put(stamp(slot, next.number()), next);
        }
        shmem.barrier_all();
        for (slot, block) in blocks.iter().enumerate() {
            let mut cells = block.iter().flat_map(|block| ends(block));
            check!(cells.all(|cell| cell.load() == stamp(slot, me)), "round {round}");
        }
    }
    blocks.into_iter().flatten().for_each(Shared::free);
    check!(shmem.alloc::<Sym<u8>>(32 << 20).is_err());
    let Ok(last) = shmem.alloc::<Sym<u8>>(33_000) else { shmem.global_exit(2) };
    check!(last.as_ptr() == lowest, "freeing left a hole");
    if argument() == "into_local" {
        last.into_local();
    }
}
