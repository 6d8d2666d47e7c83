//! Builds alone, and as a new project's `main.rs`.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Complex {
    re: f32,
    im: f32,
}

symmetric! { static POINT: Sym<Complex>; }

#[eshmem::main]
fn main() {
    POINT.store(Complex { re: 1.0, im: 2.5 });
    println!("{}", POINT.load().re + POINT.load().im);
}
