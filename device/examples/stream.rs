//! A resident filter that finds the edges in each frame. The host's half is `examples/stream.rs`.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../../examples/shared/stream.rs");

/// Doublewords cross the link fastest.
#[repr(align(8))]
struct Aligned(Frame);

#[eshmem::main]
fn main() {
    let [Aligned(frame), Aligned(edges)] = &mut [const { Aligned([[0; SIDE]; SIDE]) }; 2];
    while FRAMES.receive_into(frame) {
        for y in 1..SIDE {
            for x in 1..SIDE {
                let pixel = frame[y][x];
                edges[y][x] = pixel.abs_diff(frame[y][x - 1]).max(pixel.abs_diff(frame[y - 1][x]));
            }
        }
        EDGES.send(edges);
    }
}
