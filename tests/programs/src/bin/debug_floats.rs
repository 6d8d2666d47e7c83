//! Prints a derived `Debug` of floats, and nothing else.

#![no_std]
#![no_main]

use eshmem::prelude::*;

#[derive(Debug)]
#[expect(dead_code, reason = "only `Debug` reads the fields")]
struct Body {
    mass: f64,
    place: [f32; 2],
}

#[eshmem::main]
fn main(shmem: Shmem) {
    println!("{:?}", Body { mass: 1.5, place: [shmem.my_pe().number() as f32, -2.25] });
}
