//! Transposes a matrix whose rows are shared out among the PEs. A DMA channel turns each tile over
//! on its way, so the cores move no element themselves.

#![no_std]
#![no_main]

use eshmem::chip::{Cells, Channel, Descriptor};
use eshmem::prelude::*;

/// Each PE has this many rows, which make one square tile for each PE.
const TILE: usize = 8;

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, side) = (shmem.my_pe(), TILE * shmem.n_pes());
    let allocate = || shmem.alloc::<Sym<u32>>(TILE * side).expect("the matrix is too large");
    let (matrix, transposed) = (allocate(), allocate());
    let element = |row: usize, column: usize| (row * side + column) as u32;
    let first_row = me.number() * TILE;
    for (index, cell) in matrix.iter().enumerate() {
        cell.store(element(first_row + index / side, index % side));
    }
    shmem.barrier_all();

    let mut channel = Channel::take(1).expect("nothing else has taken it");
    let cycles = timer::measure(|| {
        // Each starts with its neighbour, so that no PE gets all tiles at once.
        for pe in core::iter::successors(Some(me.next()), |pe| Some(pe.next())).take(shmem.n_pes())
        {
            let from = Cells::from(&matrix[pe.number() * TILE..]).steps(1, side);
            let to = Cells::on(pe, &transposed[first_row..]).steps(side, 1);
            channel.run(&Descriptor::new(to, from, TILE, TILE), || ());
        }
        shmem.barrier_all();
    });

    for (index, cell) in transposed.iter().enumerate() {
        assert!(cell.load() == element(index % side, first_row + index / side));
    }
    if me.number() == 0 {
        println!("transposed {side}x{side} in {} cycles", cycles.0);
    }
}
