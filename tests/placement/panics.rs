//! Panics on every PE, once its argument has said how much of SRAM to use up.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::vec;
use core::hint::black_box;

use eshmem::prelude::*;

symmetric! { static MARK: Sym<u32>; }

#[derive(Debug, PartialEq)]
struct Point {
    x: f32,
    name: &'static str,
}

#[eshmem::main]
fn main(shmem: Shmem) {
    MARK.store(0xfeed);
    let bytes = if shmem.args().any(|it| it == "full") { shmem.free_bytes() - 64 } else { 8 };
    let block = black_box(vec![7_u8; bytes]);
    let point = Point { x: black_box(1.5), name: "here" };
    assert_eq!((&point, &block[..3]), (&Point { x: 0.25, name: "there" }, &[7, 7, 8][..]));
}
