//! Cannon's matrix multiply, C = A × B, on the biggest square of PEs: 128 × 128 on 16.
//!
//! Each PE holds one block of each matrix. While it multiplies, the DMA engines pass its block of A
//! to the left and its block of B upwards.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::{Cycles, Event, Timer};
use eshmem::{OutOfMemory, Placement};

/// The rows and columns of a block.
const BLOCK: usize = 32;
const CELLS: usize = BLOCK * BLOCK;
/// The rows and columns of the part of C that the kernel keeps in registers.
const PATCH: usize = 4;

type Block = [[f32; BLOCK]; BLOCK];

#[eshmem::main]
fn main(shmem: Shmem) -> Result<(), OutOfMemory> {
    // `isqrt` would bring a table of half a KiB.
    let side = (1..).take_while(|side| side * side <= shmem.n_pes()).count();
    let grid = shmem.world().leading(side * side).map(|square| square.split_2d(side));
    let (row, column) = grid.map_or((0, 0), |(across, down)| (down.rank(), across.rank()));
    let before = |team: Team| team.pe((team.rank() + side - 1) % side);

    // A block of A and one of B, twice: one pair is in use while the next arrives in another bank.
    let pair = |bank| shmem.alloc_placed::<Sym<f32>>(2 * CELLS, Placement::ANYWHERE.in_bank(bank));
    let (mut current, mut incoming) = (pair(1)?.into_local(), pair(2)?);
    let mut c = [[0.0; BLOCK]; BLOCK];

    // Cannon's skew: each PE starts with blocks that meet at the same inner index.
    let inner = (row + column) % side;
    for (cell, (i, j)) in (0..CELLS).map(|cell| (cell, (cell / BLOCK, cell % BLOCK))) {
        current[cell] = a(row * BLOCK + i, inner * BLOCK + j) as f32;
        current[CELLS + cell] = b(inner * BLOCK + i, column * BLOCK + j) as f32;
    }

    shmem.barrier_all();
    Timer::Zero.start(Event::Cycles);
    for step in 1..=side {
        if let Some((across, down)) = grid {
            let (a, b) = current.split_at(CELLS);
            shmem.session(|session| {
                if step < side {
                    session.put(&incoming[..CELLS], a, before(across));
                    session.put(&incoming[CELLS..], b, before(down));
                }
                multiply_add(&mut c, as_block(a), as_block(b));
            });
        }
        if step < side {
            (current, incoming) = (incoming.into_local(), current.into_shared());
        }
    }
    let time = Cycles(shmem.world().reduce(Timer::Zero.elapsed(), op::max));

    let size = side * BLOCK;
    // Each row and each column of the block has one cell checked.
    for (i, j) in (0..BLOCK).map(|i| (i, i * 7 % BLOCK)).filter(|_| grid.is_some()) {
        let exact: i32 = (0..size).map(|k| a(row * BLOCK + i, k) * b(k, column * BLOCK + j)).sum();
        assert!(c[i][j] == exact as f32);
    }
    if shmem.my_pe().number() == 0 {
        let gigaflops = 2e-9 * (size * size * size) as f32 / time.seconds();
        println!("{size}x{size} on {side}x{side} PEs: {} cycles, {gigaflops:.1} GFLOPS", time.0);
    }
    Ok(())
}

// Small whole numbers, so that every sum is exact.
fn a(i: usize, k: usize) -> i32 {
    ((i + 3 * k + k / BLOCK) % 16) as i32 - 8
}

fn b(k: usize, j: usize) -> i32 {
    (((k / 4) ^ j ^ (j / BLOCK)) % 32) as i32 - 16
}

fn as_block(cells: &[f32]) -> &Block {
    cells.as_chunks().0.try_into().ok().unwrap()
}

/// `c += a × b`. Sixteen sums go on at once, so the FPU never waits for a result.
#[inline(never)]
fn multiply_add(c: &mut Block, a: &Block, b: &Block) {
    for (c_rows, a_rows) in c.as_chunks_mut::<PATCH>().0.iter_mut().zip(a.as_chunks::<PATCH>().0) {
        for left in (0..BLOCK / PATCH).map(|patch| patch * PATCH) {
            let mut sums: [[f32; PATCH]; PATCH] =
                core::array::from_fn(|i| core::array::from_fn(|j| c_rows[i][left + j]));
            // Eight steps a pass hide the loads behind the arithmetic, and spread the branch's cost.
            for (group, b_rows) in b.as_chunks::<8>().0.iter().enumerate() {
                let a_column = |k: usize| core::array::from_fn(|i| a_rows[i][8 * group + k]);
                let b_row = |k: usize| core::array::from_fn(|j| b_rows[k][left + j]);
                add_products(&mut sums, a_column(0), b_row(0));
                add_products(&mut sums, a_column(1), b_row(1));
                add_products(&mut sums, a_column(2), b_row(2));
                add_products(&mut sums, a_column(3), b_row(3));
                add_products(&mut sums, a_column(4), b_row(4));
                add_products(&mut sums, a_column(5), b_row(5));
                add_products(&mut sums, a_column(6), b_row(6));
                add_products(&mut sums, a_column(7), b_row(7));
            }
            for (c_row, sums) in c_rows.iter_mut().zip(sums) {
                c_row[left..left + PATCH].copy_from_slice(&sums);
            }
        }
    }
}

#[inline(always)]
fn add_products(sums: &mut [[f32; PATCH]; PATCH], column: [f32; PATCH], row: [f32; PATCH]) {
    for (sums, a) in sums.iter_mut().zip(column) {
        for (sum, b) in sums.iter_mut().zip(row) {
            *sum = a.fma(b, *sum);
        }
    }
}
