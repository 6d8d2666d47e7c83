//! Every layout into every other, against a plain list of the indices that each picks.

#![no_std]
#![no_main]

use eshmem::message::{Indexed, Layout};
use eshmem::prelude::*;

include!("../check.rs");

const LENGTH: usize = 120;
const PICKED: usize = 24;

/// The index of the `n`th element of each layout.
#[inline(never)]
fn index(layout: usize, n: usize) -> usize {
    match layout {
        0 => n + 1,
        1 => n * 5,
        2 => n / 3 * 7 + n % 3,
        3 => n % 4 * 6 + n / 4,
        4 => (1 + n / 12) * 30 + (1 + n / 4 % 3) * 6 + 2 + n % 4,
        5 => n / 6 * 20 + n % 2 * 3 + n % 6 / 2,
        6 if n < 5 => 100 + n,
        6 => n - 3,
        _ if n < 6 => 50 + index(5, n),
        _ => (n - 6) * 2,
    }
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let world = shmem.communicator();
    let (me, n) = (world.rank(), world.size());
    let (next, before) = ((me + 1) % n, (me + n - 1) % n);
    match argument() {
        "outside" => world.send(Layout::column(4, 4).of(&[0u32; 12]), next, 0),
        "rank" => world.send(&[0u32], n, 0),
        "truncated" => world.scope(|scope| {
            scope.send(&[0u32; 2], next, 0);
            scope.receive(&mut [0u32; 0], before, 0);
        }),
        _ => {}
    }

    let (small, evens) = (Layout::transposed(2, 3), Layout::column(18, 2));
    let moved = small.at(50);
    let (blocks, mixed) =
        (Indexed::blocks([(100, 5), (0, 0), (2, 19)]), Indexed::new([&moved, &evens]));
    let layouts = [
        Layout::contiguous(PICKED).at(1),
        Layout::column(PICKED, 5),
        Layout::vector(8, 3, 7),
        Layout::transposed(4, 6),
        Layout::subarray([4, 5, 6], [2, 3, 4], [1, 1, 2]),
        small.repeat(4, 20),
        blocks.layout(),
        mixed.layout(),
    ];
    let out: [u32; LENGTH] = core::array::from_fn(|index| (me * LENGTH + index + 1) as u32);
    for (from, source) in layouts.iter().enumerate() {
        check!(source.count() == PICKED);
        for (to, destination) in layouts.iter().enumerate() {
            let mut back = [0u32; LENGTH];
            let sent = (source.of(&out), next, 0);
            check!(world.send_receive(sent, (destination.of_mut(&mut back), before, 0)).is_ok());
            for n in 0..PICKED {
                let value = core::mem::take(&mut back[index(to, n)]) as usize;
                check!(value == before * LENGTH + index(from, n) + 1, "{from} into {to}, at {n}");
            }
            check!(back.iter().all(|&value| value == 0), "{from} into {to}");
        }
    }

    // A short message, which ends in the middle of a block.
    let mut back = [0u32; 8];
    world.send(small.of(&out), next, 1);
    check!(world.receive(Layout::vector(2, 2, 4).of_mut(&mut back), before, 1).is_err());
    world.send(&[7u32], next, 1);
    check!(world.receive(Layout::vector(2, 2, 4).of_mut(&mut back), before, 1).is_ok());
    let first = (before * LENGTH + 1) as u32;
    check!(back == [7, first + 3, 0, 0, first + 1, first + 4, 0, 0]);
}
