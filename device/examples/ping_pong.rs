//! Bounces a message between ranks 0 and 1, and prints the cycles that it takes one way.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::Cycles;

const ROUNDS: u32 = 64;

#[eshmem::main]
fn main(shmem: Shmem) {
    let world = shmem.communicator();
    let (me, mut room) = (world.rank(), [0u64; 1024]);
    let mut length = 1;
    while let Some(message) = room.get_mut(..length).filter(|_| me < 2 && world.size() > 1) {
        let Cycles(elapsed) = timer::measure(|| {
            for _ in 0..ROUNDS {
                if me == 0 {
                    world.send(&*message, 1, 0);
                }
                // The message always fits.
                _ = world.receive(&mut *message, 1 - me, 0);
                if me == 1 {
                    world.send(&*message, 0, 0);
                }
            }
        });
        if me == 0 {
            println!("{:5} bytes {:5} cycles", size_of_val(message), elapsed / (2 * ROUNDS));
        }
        length *= 4;
    }
}
