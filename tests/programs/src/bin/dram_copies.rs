//! Copies to and from DRAM in seeded shapes, blocking and in sessions, against single loads.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

const NEAR: usize = 1536;
/// Room for rows that are too far apart for one DMA descriptor.
const FAR: usize = 96 * 1024;
const GUARD: u8 = 0xEE;

symmetric! {
    static NEAR_BYTES: [Sym<u8>; NEAR];
    static INBOX: [Sym<u64>; 64];
}

/// Where the blocks lie at each end, as a first byte and a stride.
#[derive(Clone, Copy)]
struct Shape {
    count: usize,
    block: usize,
    near: [usize; 2],
    far: [usize; 2],
}

impl Shape {
    fn random(seed: usize) -> Self {
        let draw = |index, most: usize| mix(seed, index) as usize % (most + 1);
        let unit = 1 << draw(0, 3);
        let count = [1, 1, 2, 3, 9, 0][draw(1, 5)];
        let block = draw(2, [24, 60, 1100 / count.max(1)][draw(3, 2)] / unit) * unit;
        let gap = |index| draw(index, 3) * unit;
        let far_gap = if count <= 3 && draw(4, 3) == 0 { 40_000 } else { gap(5) };
        Self {
            count,
            block,
            near: [8 + gap(6), block + gap(7)],
            far: [8 + gap(8), block + far_gap],
        }
    }

    /// Visits the two offsets of each byte.
    #[inline(never)]
    fn for_bytes(self, visit: &mut dyn FnMut(usize, usize)) {
        for row in 0..self.count {
            let [near, far] = [self.near, self.far].map(|[first, stride]| first + row * stride);
            (0..self.block).for_each(|byte| visit(near + byte, far + byte));
        }
    }

    /// Visits the offset in DRAM of the byte on each side of a block, unless another has it.
    fn for_neighbours(self, mut visit: impl FnMut(usize)) {
        let [first, stride] = self.far;
        for row in (0..self.count).filter(|_| stride > self.block) {
            visit(first + row * stride - 1);
            visit(first + row * stride + self.block);
        }
    }
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe().number();
    let Ok(all) = shmem.alloc_dram::<u8>(FAR * shmem.n_pes()) else { shmem.global_exit(2) };
    let far = &all[me * FAR..][..FAR];
    let rounds = if shmem.n_pes() == 1 { 400 } else { 4 };
    for seed in (0..rounds).map(|round| round * shmem.n_pes() + me) {
        let shape = Shape::random(seed);
        let value = |near| mix(seed, near) as u8 & 0x7F;
        shape.for_neighbours(|at| far[at].store(GUARD));
        shape.for_bytes(&mut |near, _| NEAR_BYTES[near].store(value(near)));
        write(shmem, far, shape, seed % 2 == 0);
        shape.for_bytes(&mut |near, at| {
            check!(far[at].load() == value(near), "seed {seed}, byte {at}");
        });
        shape.for_neighbours(|at| {
            check!(far[at].load() == GUARD, "seed {seed}, byte {at}");
        });

        NEAR_BYTES.iter().for_each(|cell| cell.store(GUARD));
        read(shmem, far, shape, seed % 4 < 2);
        shape.for_bytes(&mut |near, _| {
            check!(NEAR_BYTES[near].load() == value(near), "seed {seed}, byte {near}");
            NEAR_BYTES[near].store(GUARD);
        });
        check!(NEAR_BYTES.iter().all(|cell| cell.load() == GUARD), "seed {seed}");
    }
    crowded_session(shmem);
}

#[inline(never)]
fn write(shmem: Shmem, far: &[Dram<u8>], shape: Shape, is_blocking: bool) {
    let (to, from, block) = (&far[shape.far[0]..], &NEAR_BYTES[shape.near[0]..], shape.block);
    let strides = Strides::new(shape.count).block(block);
    let strides = strides.destination(shape.far[1]).source(shape.near[1]);
    match (shape.count, is_blocking) {
        (1, true) => shmem.write_dram(&to[..block], &from[..block]),
        (_, true) => shmem.write_dram_strided(to, from, strides),
        (1, false) => shmem.session(|session| session.write_dram(&to[..block], &from[..block])),
        (_, false) => shmem.session(|session| session.write_dram_strided(to, from, strides)),
    }
}

#[inline(never)]
fn read(shmem: Shmem, far: &[Dram<u8>], shape: Shape, is_blocking: bool) {
    let (to, from, block) = (&NEAR_BYTES[shape.near[0]..], &far[shape.far[0]..], shape.block);
    let strides = Strides::new(shape.count).block(block);
    let strides = strides.destination(shape.near[1]).source(shape.far[1]);
    match (shape.count, is_blocking) {
        (1, true) => shmem.read_dram(&to[..block], &from[..block]),
        (_, true) => shmem.read_dram_strided(to, from, strides),
        (1, false) => shmem.session(|session| session.read_dram(&to[..block], &from[..block])),
        (_, false) => shmem.session(|session| session.read_dram_strided(to, from, strides)),
    }
}

/// More transfers of every kind than there are channels, and doublewords for one address.
#[inline(never)]
fn crowded_session(shmem: Shmem) {
    let (me, next) = (shmem.my_pe().number(), shmem.my_pe().next());
    let Ok(all) = shmem.alloc_dram::<u64>(136 * shmem.n_pes()) else { shmem.global_exit(2) };
    let values = |pe| -> [u64; 64] { core::array::from_fn(|index| mix(pe, index).into()) };
    let (own, far, mut got) = (values(me), &all[136 * me..][..136], [0; 64]);
    shmem.write_dram(&far[..64], &own);
    shmem.session(|session| {
        session.put(&INBOX, &own, next);
        for (row, cells) in got.chunks_mut(8).enumerate() {
            session.read_dram(cells, &far[8 * row..][..8]);
            session.write_dram(&far[64 + 8 * row..][..8], &own[8 * row..][..8]);
        }
        (0..4).for_each(|_| session.write_dram(&far[128..129], &own[..1]));
        session.write_dram_strided(&far[129..], &own, Strides::new(4).destination(0));
    });
    check!(got == own && far[128].load() == own[0] && far[129].load() == own[3]);
    shmem.barrier_all();
    shmem.read_dram(&mut got, &all[136 * next.number() + 64..][..64]);
    check!(got == values(next.number()));
    check!(INBOX[63].load() == values(shmem.my_pe().previous().number())[63]);
}
