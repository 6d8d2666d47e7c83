//! Blurs a grey image that lies in DRAM. The host's half is `examples/blur.rs`.

#![no_std]
#![no_main]

use eshmem::prelude::*;

const MOST_WIDTH: usize = 2048;
const MOST_PIXELS: usize = 1 << 22;

symmetric! {
    /// The width and the height. Rows start at multiples of 8 pixels, so that they move fast.
    static SIZE: [Sym<usize>; 2];
}

dram! {
    static INPUT: [Dram<u8>; MOST_PIXELS];
    static OUTPUT: [Dram<u8>; MOST_PIXELS];
}

#[repr(align(8))]
struct Row([u8; MOST_WIDTH]);

#[eshmem::main]
fn main(shmem: Shmem) {
    let [width, height] = SIZE.each_ref().map(Sym::load);
    let pitch = width.next_multiple_of(8);
    assert!(pitch <= MOST_WIDTH && pitch * height <= MOST_PIXELS, "the image is too big");

    let band = height.div_ceil(shmem.n_pes());
    let first = shmem.my_pe().number() * band;
    let mut rows = [const { Row([0; MOST_WIDTH]) }; 4];
    let [mut above, mut here, mut below, blurred] = rows.each_mut().map(|row| &mut row.0[..pitch]);
    let read = |row: &mut [u8], y: usize| {
        shmem.read_dram(row, &INPUT[y.min(height - 1) * pitch..][..pitch]);
    };

    for y in first..height.min(first + band) {
        if y == first {
            read(here, y.saturating_sub(1));
            read(below, y);
        }
        (above, here, below) = (here, below, above);
        read(below, y + 1);

        // The weights are 1, 2, 1 down and across. The border repeats outwards.
        let column = |x: usize| u32::from(above[x]) + 2 * u32::from(here[x]) + u32::from(below[x]);
        let (mut left, mut middle) = (column(0), column(0));
        for (x, pixel) in blurred[..width].iter_mut().enumerate() {
            let right = column((x + 1).min(width - 1));
            *pixel = ((left + 2 * middle + right + 8) / 16) as u8;
            (left, middle) = (middle, right);
        }
        shmem.write_dram(&OUTPUT[y * pitch..][..pitch], blurred);
    }
}
