//! The twins of the loops in `benchmarks/c/loops.c`. C fuses a product and a sum by itself, so here
//! they say `fma`.

#![no_std]
#![no_main]

use core::array::from_fn;
use core::hint::black_box;

use eshmem::prelude::*;

const LENGTH: usize = 512;
const TAPS: usize = 16;

#[inline(never)]
fn saxpy(y: &mut [f32], x: &[f32], a: f32) {
    for (y, x) in y.iter_mut().zip(x) {
        *y = a.fma(*x, *y);
    }
}

#[inline(never)]
fn add(z: &mut [f32], x: &[f32], y: &[f32]) {
    for i in 0..z.len() {
        z[i] = x[i] + y[i];
    }
}

#[inline(never)]
fn dot(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

#[inline(never)]
fn dot_in_any_order(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).fold(0.0, |sum, (x, y)| sum.add_in_any_order(x * y))
}

#[inline(never)]
fn stencil(z: &mut [f32], x: &[f32]) {
    for (z, x) in z.iter_mut().zip(x.windows(3)) {
        *z = x[2].fma(0.25, x[0].fma(0.25, 0.5 * x[1]));
    }
}

#[inline(never)]
fn fir(z: &mut [f32], x: &[f32], taps: &[f32; TAPS]) {
    for (z, x) in z.iter_mut().zip(x.windows(TAPS)) {
        *z = taps.iter().zip(x).fold(0.0, |sum, (tap, x)| tap.fma(*x, sum));
    }
}

#[inline(never)]
fn blur(z: &mut [u8], x: &[u8]) {
    for (z, x) in z.iter_mut().zip(x.windows(3)) {
        *z = ((u32::from(x[0]) + 2 * u32::from(x[1]) + u32::from(x[2])) >> 2) as u8;
    }
}

#[inline(never)]
fn histogram(counts: &mut [u32; 256], x: &[u8]) {
    for &x in x {
        counts[usize::from(x)] += 1;
    }
}

#[inline(never)]
fn complex_product(z: &mut [f32], x: &[f32], y: &[f32]) {
    for ((z, x), y) in z.chunks_exact_mut(2).zip(x.chunks_exact(2)).zip(y.chunks_exact(2)) {
        z[0] = x[0].fma(y[0], -(x[1] * y[1]));
        z[1] = x[0].fma(y[1], x[1] * y[0]);
    }
}

#[inline(never)]
fn matrix_product(z: &mut [f32], x: &[f32], y: &[f32], n: usize) {
    for (z, x) in z.chunks_exact_mut(n).zip(x.chunks_exact(n)).take(n) {
        for (x, y) in x.iter().zip(y.chunks_exact(n)) {
            for (z, y) in z.iter_mut().zip(y) {
                *z = x.fma(*y, *z);
            }
        }
    }
}

/// An array on the stack may start in the middle of a doubleword, and then moves word by word.
#[repr(align(8))]
struct Aligned<T>(T);

#[repr(C, align(8))]
struct Results {
    z: [f32; LENGTH],
    blurred: [u8; LENGTH],
    counts: [u32; 256],
    kept: f32,
}

impl Results {
    #[inline(never)]
    fn row(&mut self, name: &str, steps: usize, work: &dyn Fn(&mut Self)) {
        let cycles = timer::measure(|| work(self));
        let checksum = (0..LENGTH).map(black_box).fold(self.kept as u32, |sum, i| {
            let cells = (4.0 * self.z[i]) as i32 as u32;
            let cells = cells.wrapping_add(u32::from(self.blurred[i]) + self.counts[i & 255]);
            sum.wrapping_mul(3).wrapping_add(cells)
        });
        println!("{name} {} {checksum}", cycles.0 as usize * 100 / steps);
    }
}

#[eshmem::main]
fn main() {
    let x: &[f32; LENGTH + TAPS] = &Aligned(from_fn(|i| (i & 15) as f32)).0;
    let y: &[f32; LENGTH + TAPS] = &Aligned(from_fn(|i| (1 + (i & 7)) as f32)).0;
    let pixels: &[u8; LENGTH + 2] = &Aligned(from_fn(|i| (i * 7) as u8)).0;
    let mut all = Results { z: [0.0; LENGTH], blurred: [0; LENGTH], counts: [0; 256], kept: 0.0 };
    // The compiler does not know the length.
    let n = black_box(LENGTH);
    let taps = y.first_chunk().unwrap();

    all.row("saxpy", n, &|all| saxpy(&mut all.z[..n], &x[..n], y[3]));
    all.row("add", n, &|all| add(&mut all.z[..n], &x[..n], &y[..n]));
    all.row("dot", n, &|all| all.kept = dot(&x[..n], &y[..n]));
    all.row("stencil", n, &|all| stencil(&mut all.z[..n], &x[..n + 2]));
    all.row("fir", n * TAPS, &|all| fir(&mut all.z[..n], &x[..n + TAPS - 1], taps));
    all.row("blur", n, &|all| blur(&mut all.blurred[..n], &pixels[..n + 2]));
    all.row("histogram", n, &|all| histogram(&mut all.counts, &pixels[..n]));
    all.row("complex_product", n / 2, &|all| complex_product(&mut all.z[..n], &x[..n], &y[..n]));
    all.row("matrix_product", 16 * 16 * 16, &|all| matrix_product(&mut all.z, x, y, n / 32));
    all.row("dot_in_any_order", n, &|all| all.kept = dot_in_any_order(&x[..n], &y[..n]));
}
