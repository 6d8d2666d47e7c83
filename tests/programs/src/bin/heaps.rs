//! The two heaps: random use, placement, phases and running out.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::vec::Vec;

use eshmem::prelude::*;
use eshmem::{Placement, Shared};

include!("../check.rs");

type Block = Shared<Sym<u8>>;

#[eshmem::main]
fn main(shmem: Shmem) {
    let room = shmem.free_bytes();
    check!(room > 4096, "only {room} bytes are left to test");
    random_use(shmem);
    check!(shmem.free_bytes() == room, "freeing left a hole");
    // Only the chip has banks, and two heaps that share their room.
    const ON_CHIP: bool = cfg!(target_os = "none");
    if ON_CHIP {
        placement(shmem);
    }
    phases(shmem);
    if ON_CHIP {
        running_out(shmem, room);
        uneven_room(shmem, room);
    }
    check!(shmem.free_bytes() == room, "a failure left a hole");
}

#[inline(never)]
fn allocate(shmem: Shmem, length: usize, placement: Placement) -> Block {
    let Ok(block) = shmem.alloc_placed(length, placement) else { shmem.global_exit(2) };
    block
}

#[inline(never)]
fn is_all(cells: &[Sym<u8>], byte: u8) -> bool {
    cells.iter().all(|cell| cell.load() == byte)
}

/// Every block is filled with its slot's number, so an overlap or a lost byte shows.
#[inline(never)]
fn random_use(shmem: Shmem) {
    let me = shmem.my_pe();
    let mut slots: [Option<Block>; 5] = Default::default();
    let mut private = Vec::new();
    for step in 0..40 {
        let random = mix(step, shmem.n_pes()) as usize;
        let (slot, length) = (random % slots.len(), (random >> 8) % 100);
        let mark = slot as u8 + 1;
        let (block, kept) = match slots[slot].take() {
            None => {
                let alignment = 1 << ((random >> 16) % 7);
                let block = allocate(shmem, length, Placement::ANYWHERE.aligned(alignment));
                check!(block.as_ptr().addr() & (alignment - 1) == 0);
                (block, 0)
            }
            Some(mut block) if random & 1 << 24 == 0 => {
                let kept = length.min(block.len());
                check!(block.resize(length).is_ok() && block.len() == length);
                (block, kept)
            }
            Some(block) => {
                check!(is_all(&block, mark));
                block.free();
                continue;
            }
        };
        check!(is_all(&block[..kept], mark) && is_all(&block[kept..], 0), "step {step}");
        shmem.barrier_all();
        shmem.put(&block, &[mark; 100][..length], me.next());
        shmem.barrier_all();
        slots[slot] = Some(block);
        // Each PE's private heap grows differently.
        private.extend([step as u32; 3].into_iter().take(me.number() % 4));
    }
    check!(private.is_sorted() && private.is_empty() == me.number().is_multiple_of(4));
    slots.into_iter().flatten().for_each(Shared::free);
}

#[inline(never)]
fn placement(shmem: Shmem) {
    let high = allocate(shmem, 8, Placement::ANYWHERE.in_bank(3));
    let low = allocate(shmem, 8, Placement::ANYWHERE);
    check!(high.as_ptr().addr() == 0x6000 && low.as_ptr() < high.as_ptr());
    // Too big for bank 3, so the hint is dropped.
    let spilled = allocate(shmem, 8192, Placement::ANYWHERE.in_bank(3));
    check!(spilled.as_ptr().addr() < 0x6000);
    [high, low, spilled].into_iter().for_each(Shared::free);
}

#[inline(never)]
fn phases(shmem: Shmem) {
    let me = shmem.my_pe();
    let block = allocate(shmem, 2, Placement::ANYWHERE);
    block[0].put(me.number() as u8, me.next());
    let mut local = block.into_local();
    local[1] = local[0] + 1;
    let block = local.into_shared();
    check!(block[1].get(me.next()) == me.number() as u8 + 1);
    block.into_local().free();
}

#[inline(never)]
fn running_out(shmem: Shmem, room: usize) {
    for length in [room + 1, usize::MAX] {
        check!(shmem.alloc::<Sym<u8>>(length).is_err());
    }
    check!(shmem.alloc::<Atomic<u64>>(usize::MAX / 4).is_err());
    check!(Vec::<u8>::new().try_reserve(room + 1).is_err());

    // One PE's private data is in the way, and all must hear of it.
    let mut private = Vec::<u8>::new();
    if shmem.my_pe().next().number() == 0 {
        check!(private.try_reserve_exact(room - 256).is_ok());
    }
    check!(shmem.alloc::<Sym<u8>>(512).is_err());
    let mut block = allocate(shmem, 128, Placement::ANYWHERE);
    block[127].store(9);
    check!(block.resize(512).is_err() && block.len() == 128 && block[127].load() == 9);
    drop(core::hint::black_box(private));
    check!(block.resize(512).is_ok() && block[127].load() == 9);
    block.free();
}

/// Only one PE lacks the room to let the top block grow where it is, and all must move it alike.
#[inline(never)]
fn uneven_room(shmem: Shmem, room: usize) {
    let hole = allocate(shmem, 1024, Placement::ANYWHERE);
    let mut block = allocate(shmem, 8, Placement::ANYWHERE);
    hole.free();
    let mut private = Vec::<u8>::new();
    if shmem.my_pe().next().number() == 0 {
        check!(private.try_reserve_exact(room - 1280).is_ok());
    }
    check!(block.resize(1000).is_ok());
    let start = block.as_ptr().addr();
    check!(shmem.world().broadcast(start, 0) == start);
    drop(core::hint::black_box(private));
    block.free();
}
