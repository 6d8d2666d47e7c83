//! What the benchmarks share. Each prints the same rows as its version in C.

// Each program uses only some of this.
#![allow(dead_code)]

use core::hint::black_box;

use eshmem::Placement;
use eshmem::prelude::*;
use eshmem::timer::{Event, Timer};

pub const REPEATS: u32 = 16;
pub const LARGEST: usize = 8192;

/// The sizes in bytes, hidden from the optimiser.
pub fn sizes() -> impl Iterator<Item = usize> {
    core::iter::successors(Some(black_box(8)), |&bytes| (bytes < LARGEST).then_some(bytes * 32))
}

/// The size of one PE's block in a collective that holds a block for each.
pub fn block_size(shmem: Shmem, mut bytes: usize) -> usize {
    while bytes * shmem.n_pes() > LARGEST {
        bytes /= 2;
    }
    bytes
}

/// The cycles of [`REPEATS`] rounds of `step` and then `finish`.
#[inline(always)]
pub fn time_with(shmem: Shmem, mut step: impl FnMut(u32), finish: impl FnOnce()) -> u32 {
    Timer::Zero.start(Event::Cycles);
    let repeats = black_box(REPEATS);
    shmem.barrier_all();
    let start = Timer::Zero.remaining();
    let mut round = 0;
    loop {
        step(round);
        round += 1;
        if round == repeats {
            break;
        }
    }
    finish();
    let cycles = start - Timer::Zero.remaining();
    shmem.barrier_all();
    cycles
}

#[inline(always)]
pub fn time(shmem: Shmem, step: impl FnMut(u32)) -> u32 {
    time_with(shmem, step, || ())
}

pub fn report(name: &str, bytes: usize, cycles: u32, is_right: bool) {
    report_as(name, "", bytes, cycles, is_right);
}

#[inline(never)]
pub fn report_as(name: &str, suffix: &str, bytes: usize, cycles: u32, is_right: bool) {
    println!("{name}{suffix};{bytes};{cycles};{}", u32::from(is_right));
}

pub fn pattern(pe: usize, index: usize) -> u32 {
    ((pe << 16) + index + 1) as u32
}

/// A buffer that fills a bank.
pub fn bank<T: eshmem::Pod>(shmem: Shmem) -> &'static [Sym<T>] {
    let placement = Placement::ANYWHERE.aligned(LARGEST);
    let Ok(bank) = shmem.alloc_placed::<Sym<T>>(LARGEST / size_of::<T>(), placement) else {
        shmem.exit(1)
    };
    // SAFETY: only `free` ends a block, and nothing calls it.
    unsafe { core::slice::from_raw_parts(bank.as_ptr(), bank.len()) }
}

pub struct Buffers {
    pub source: &'static [Sym<u32>],
    pub destination: &'static [Sym<u32>],
}

impl Buffers {
    pub fn new(shmem: Shmem) -> Self {
        let (source, destination) = (bank(shmem), bank(shmem));
        for (index, word) in source.iter().enumerate() {
            word.store(pattern(shmem.my_pe().number(), index));
        }
        Self { source, destination }
    }

    /// The first bytes of the destination and of the source.
    pub fn first(&self, to: usize, from: usize) -> (&'static [Sym<u32>], &'static [Sym<u32>]) {
        let first = |words: &'static [_], bytes| words.get(..bytes / 4).unwrap_or_default();
        (first(self.destination, to), first(self.source, from))
    }

    /// Whether `words` words of the destination from `at` on are those of `pe`'s source from
    /// `from` on. It clears them for the next row.
    pub fn came_from(&self, pe: usize, from: usize, at: usize, words: usize) -> bool {
        let mut is_right = true;
        for (index, word) in self.destination.iter().skip(at).take(words).enumerate() {
            is_right &= word.load() == pattern(pe, from + index);
            word.store(0);
        }
        is_right
    }

    /// Whether the destination holds a block of each PE's source, taken from word `from` on.
    pub fn came_from_all(&self, shmem: Shmem, from: usize, words: usize) -> bool {
        (0..shmem.n_pes()).all(|pe| self.came_from(pe, from, pe * words, words))
    }
}
