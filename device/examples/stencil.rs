//! A five-point stencil on a square grid, whose side and steps are the arguments. Each PE holds a
//! band of rows. The sums are exact, so the result does not depend on how many PEs there are.
//!
//! The default side of 128 fits the chip. On a cluster, a side of 16384 makes a grid of 1 GiB.

#![no_std]
#![no_main]

use eshmem::OutOfMemory;
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) -> Result<i32, OutOfMemory> {
    let (me, pes) = (shmem.my_pe(), shmem.n_pes());
    let argument =
        |index, default| shmem.args().nth(index).map_or(Ok(default), str::parse::<usize>);
    let (Ok(side), Ok(steps)) = (argument(1, 128), argument(2, 10)) else { return Ok(usage(me)) };
    if side < pes.max(2) {
        return Ok(usage(me));
    }
    let most_rows = side.div_ceil(pes);
    // The rows above and below the band, which the neighbours send, and one to work in.
    let halos = shmem.alloc::<Sym<u32>>(side.saturating_mul(2))?;
    let mut spare = shmem.alloc::<Sym<u32>>(side.saturating_mul(3))?.into_local();
    let mut band = shmem.alloc::<Sym<u32>>(most_rows.saturating_mul(side))?.into_local();

    let [first, end] = [me.number(), me.number() + 1].map(|pe| pe * side / pes);
    let band = &mut band[..(end - first) * side];
    for (cell, index) in band.iter_mut().zip(first * side..) {
        *cell = (index as u32).wrapping_mul(0x9E37_79B9) >> 12;
    }

    let (above, rest) = spare.split_at_mut(side);
    let (here, last) = rest.split_at_mut(side);
    let (mut above, mut here) = (above, here);
    for _ in 0..steps {
        // The grid wraps round from top to bottom.
        shmem.put(&halos[..side], &band[band.len() - side..], me.next());
        shmem.put(&halos[side..], &band[..side], me.previous());
        shmem.barrier_all();
        shmem.get(&mut *above, &halos[..side], me);
        shmem.get(&mut *last, &halos[side..], me);
        shmem.barrier_all();

        let mut rows = &mut *band;
        while let Some((row, rest)) = rows.split_at_mut_checked(side) {
            here.copy_from_slice(row);
            smooth(row, above, here, rest.get(..side).unwrap_or(last));
            (above, here, rows) = (here, above, rest);
        }
    }

    let total = shmem.world().sum(band.iter().map(|&cell| u64::from(cell)).sum::<u64>());
    let greatest = shmem.world().reduce(band.iter().copied().max().unwrap_or(0), op::max);
    if me.number() == 0 {
        println!("{side}x{side} after {steps} steps: {total} in all, at most {greatest}");
    }
    Ok(0)
}

/// The cells at both ends of a row stay as they are.
fn smooth(row: &mut [u32], above: &[u32], here: &[u32], below: &[u32]) {
    let neighbours = here.windows(3).zip(&above[1..]).zip(&below[1..]);
    for (cell, ((across, up), down)) in row[1..].iter_mut().zip(neighbours) {
        *cell = (4 * across[1] + across[0] + across[2] + up + down) / 8;
    }
}

fn usage(me: Pe) -> i32 {
    if me.number() == 0 {
        eprintln!("give a side of at least 2 and at least one row for each PE, and then the steps");
    }
    2
}
