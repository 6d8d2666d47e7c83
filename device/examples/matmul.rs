//! C = A × B for 512 × 512 matrices in DRAM, on the biggest square of 1, 4 or 16 PEs.
//!
//! The link to DRAM is the limit, so it must never rest and carry nothing twice over. The square
//! works on one part of C at a time, of which each PE holds a block. For each step each PE fetches
//! a slice of A and one of B, and shares them along its row and its column. While it multiplies,
//! the DMA channels fetch the next two.
//!
//! With the argument `transfers`, it makes the same transfers and nothing else.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::{Cycles, Event, Timer};

const SIZE: usize = 512;
/// The rows and columns of a PE's block of C.
const BLOCK: usize = 32;
/// The columns of a slice of A, and the rows of one of B.
const DEPTH: usize = 8;
const SLICE: usize = BLOCK * DEPTH;
const MOST_SIDE: usize = 4;
/// The rows and columns of the part of C that the kernel keeps in registers.
const PATCH: usize = 4;

const SLICE_OF_A: Strides = Strides::new(BLOCK).block(DEPTH).source(SIZE);
const SLICE_OF_B: Strides = Strides::new(DEPTH).block(BLOCK).source(SIZE);
const BLOCK_OF_C: Strides = Strides::new(BLOCK).block(BLOCK).destination(SIZE);

dram! {
    static A: [Dram<f32>; SIZE * SIZE];
    static B: [Dram<f32>; SIZE * SIZE];
    static C: [Dram<f32>; SIZE * SIZE];
}

/// A DMA channel is fastest with doublewords.
#[repr(align(8))]
struct Aligned<const CELLS: usize>([f32; CELLS]);

#[eshmem::main]
fn main(shmem: Shmem) {
    let computes = shmem.args().nth(1) != Some("transfers");
    let side = [MOST_SIDE, 2].into_iter().find(|side| side * side <= shmem.n_pes()).unwrap_or(1);
    let grid = shmem.world().leading(side * side).map(|square| square.split_2d(side));
    let own_rows = || (shmem.my_pe().number()..SIZE).step_by(shmem.n_pes());
    for i in own_rows() {
        fill_row(shmem, &A[i * SIZE..], |k| a(i, k));
        fill_row(shmem, &B[i * SIZE..], |j| b(i, j));
    }

    shmem.barrier_all();
    Timer::Zero.start(Event::Cycles);
    if let Some((across, down)) = grid {
        for top in (down.rank() * BLOCK..SIZE).step_by(side * BLOCK) {
            for left in (across.rank() * BLOCK..SIZE).step_by(side * BLOCK) {
                make_block(shmem, [across, down], [top, left], computes);
            }
        }
    }
    shmem.quiet();
    let time = Cycles(shmem.world().reduce(Timer::Zero.elapsed(), op::max));

    // Each row and each column has one cell checked.
    for (i, j) in own_rows().map(|i| (i, i * 37 % SIZE)).filter(|_| computes) {
        let exact: i32 = (0..SIZE).map(|k| a(i, k) * b(k, j)).sum();
        assert!(C[i * SIZE + j].load() == exact as f32);
    }
    if shmem.my_pe().number() == 0 {
        println!("{SIZE}x{SIZE} on {side}x{side} PEs: {} cycles", time.0);
    }
}

// Small whole numbers, so that every sum is exact.
fn a(i: usize, k: usize) -> i32 {
    ((i + 3 * k + i / BLOCK + k / DEPTH) % 16) as i32 - 8
}

fn b(k: usize, j: usize) -> i32 {
    (((k / 4) ^ k ^ j ^ (j / BLOCK)) % 32) as i32 - 16
}

#[inline(never)]
fn fill_row(shmem: Shmem, row: &[Dram<f32>], value: impl Fn(usize) -> i32) {
    let cells = Aligned::<SIZE>(core::array::from_fn(|index| value(index) as f32));
    shmem.write_dram(&row[..SIZE], &cells.0);
}

/// Works out the block of C whose first cell is in row `top` and column `left`.
#[inline(never)]
fn make_block(shmem: Shmem, [across, down]: [Team; 2], [top, left]: [usize; 2], computes: bool) {
    let mut c = Aligned([0.0; BLOCK * BLOCK]);
    let (mut own_a, mut own_b) = (Aligned([0.0; SLICE]), Aligned([0.0; SLICE]));
    let mut all_a = Aligned([0.0; MOST_SIDE * SLICE]);
    let mut all_b = Aligned([0.0; MOST_SIDE * SLICE]);
    let shared = across.size() * SLICE;
    let (all_a, all_b) = (&mut all_a.0[..shared], &mut all_b.0[..shared]);

    // The first step has nothing to multiply yet, and the last nothing to fetch.
    for k in (0..=SIZE).step_by(across.size() * DEPTH) {
        shmem.session(|session| {
            if k < SIZE {
                let first_of_a = top * SIZE + k + across.rank() * DEPTH;
                let first_of_b = (k + down.rank() * DEPTH) * SIZE + left;
                session.read_dram_strided(&mut own_a.0, &A[first_of_a..], SLICE_OF_A);
                session.read_dram_strided(&mut own_b.0, &B[first_of_b..], SLICE_OF_B);
            }
            if k > 0 && computes {
                for (a, b) in all_a.as_chunks().0.iter().zip(all_b.as_chunks().0) {
                    multiply_add(&mut c.0, a, b);
                }
            }
        });
        if k < SIZE && computes {
            across.fcollect(&mut *all_a, &own_a.0);
            down.fcollect(&mut *all_b, &own_b.0);
        }
    }
    shmem.write_dram_strided(&C[top * SIZE + left..], &c.0, BLOCK_OF_C);
}

/// `c += a × b`. Sixteen sums go on at once, so the FPU never waits for a result.
#[inline(never)]
fn multiply_add(c: &mut [f32; BLOCK * BLOCK], a: &[f32; SLICE], b: &[f32; SLICE]) {
    let corners = || (0..BLOCK / PATCH).map(|patch| patch * PATCH);
    for top in corners() {
        for left in corners() {
            let mut sums: [[f32; PATCH]; PATCH] =
                core::array::from_fn(|i| core::array::from_fn(|j| c[(top + i) * BLOCK + left + j]));
            for k in 0..DEPTH {
                for (i, sums) in sums.iter_mut().enumerate() {
                    for (j, sum) in sums.iter_mut().enumerate() {
                        *sum = a[(top + i) * DEPTH + k].fma(b[k * BLOCK + left + j], *sum);
                    }
                }
            }
            for (i, sums) in sums.iter().enumerate() {
                c[(top + i) * BLOCK + left..][..PATCH].copy_from_slice(sums);
            }
        }
    }
}
