//! Heat spreads over an insulated plate. Each PE holds a tile, and swaps edges with its neighbours
//! on the mesh before every step.

#![no_std]
#![no_main]

use eshmem::prelude::*;

const SIDE: usize = 16;
const STEPS: usize = 40;
const RATE: f32 = 0.2;
const HEAT: f32 = 1000.0;

/// A tile inside a frame of its neighbours' cells.
type Tile = [[f32; SIDE + 2]; SIDE + 2];

symmetric! {
    /// The edges that come from the north, south, west and east. Even and odd steps have a set
    /// each, so a PE that is one step ahead overwrites nothing.
    static HALOS: [[[Sym<f32>; SIDE]; 4]; 2];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    let mut tiles = [[[0.0; SIDE + 2]; SIDE + 2]; 2];
    let [mut tile, mut next] = tiles.each_mut();
    if me.number() == 0 {
        tile[SIDE][SIDE] = HEAT;
    }

    for step in 0..STEPS {
        fill_frame(shmem, tile, &HALOS[step % 2]);
        for row in 1..=SIDE {
            for column in 1..=SIDE {
                let here = tile[row][column];
                let vertical = tile[row - 1][column] + tile[row + 1][column];
                let horizontal = tile[row][column - 1] + tile[row][column + 1];
                next[row][column] = RATE.fma(vertical + horizontal - 4.0 * here, here);
            }
        }
        (tile, next) = (next, tile);
    }

    let cells = || tile[1..=SIDE].iter().flat_map(|row| &row[1..=SIDE]).copied();
    let own: f32 = cells().sum();
    let total = shmem.world().sum(own);
    let hottest = shmem.world().reduce(cells().fold(0.0, f32::max), op::max);
    if me.number() == 0 {
        println!("after {STEPS} steps: {total:.1} in all, {own:.1} on PE 0, at most {hottest:.2}");
    }
    // No heat leaves the plate, so a lost or late edge would change the total.
    assert!((total - HEAT).abs() < 0.05);
}

fn fill_frame(shmem: Shmem, tile: &mut Tile, halos: &[[Sym<f32>; SIDE]; 4]) {
    const WIDTH: usize = SIDE + 2;
    let me = shmem.my_pe();
    let neighbours = [me.north(), me.south(), me.west(), me.east()];
    // For each side: where its edge starts, where its part of the frame starts, and the stride.
    let sides = [
        (WIDTH + 1, 1, 1),
        (SIDE * WIDTH + 1, (SIDE + 1) * WIDTH + 1, 1),
        (WIDTH + 1, WIDTH, WIDTH),
        (WIDTH + SIDE, WIDTH + SIDE + 1, WIDTH),
    ];
    let cells = tile.as_flattened_mut();

    for (side, (edge, _, stride)) in sides.into_iter().enumerate() {
        // A neighbour sees this edge on its opposite side. With none, the edge mirrors itself.
        let (pe, halo) = neighbours[side].map_or((me, side), |neighbour| (neighbour, side ^ 1));
        shmem.put_strided(&halos[halo], &cells[edge..], Strides::new(SIDE).source(stride), pe);
    }
    shmem.barrier_all();
    for (halo, (_, frame, stride)) in halos.iter().zip(sides) {
        shmem.get_strided(&mut cells[frame..], halo, Strides::new(SIDE).destination(stride), me);
    }
}
