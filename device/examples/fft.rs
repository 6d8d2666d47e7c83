//! The two-dimensional FFT of a complex matrix: 128 × 128 on 16 PEs.
//!
//! Each PE holds a strip of columns, and transforms them. A transpose then makes the rows into
//! columns. Doing both twice leaves the spectrum where the matrix was.

#![no_std]
#![no_main]

use core::f64::consts::TAU;
use core::ops::{Add, Mul, Sub};

use eshmem::prelude::*;
use eshmem::timer::{Event, Timer};
use eshmem::{OutOfMemory, Placement};

/// The columns of a strip.
const WIDTH: usize = 8;
/// The most rows and columns of the matrix.
const MOST: usize = 128;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
struct Complex {
    re: f32,
    im: f32,
}

/// Entry `k` is e^(−2πik / `MOST`).
static ROOTS: [Complex; MOST] = roots();

#[eshmem::main]
fn main(shmem: Shmem) -> Result<(), OutOfMemory> {
    let size = MOST.min(WIDTH << shmem.n_pes().ilog2());
    let team = shmem.world().leading(size / WIDTH);
    let strip =
        |bank| shmem.alloc_placed::<Sym<Complex>>(size * WIDTH, Placement::ANYWHERE.in_bank(bank));
    let (mut current, mut incoming) = (strip(1)?.into_local(), strip(2)?);

    let left = shmem.my_pe().number() * WIDTH;
    let place = |cell: usize| (cell / WIDTH, left + cell % WIDTH);
    for (cell, value) in current.iter_mut().enumerate() {
        *value = signal(place(cell), size);
    }

    shmem.barrier_all();
    Timer::Zero.start(Event::Cycles);
    for _ in 0..2 {
        if let Some(team) = team {
            let rows = current.as_chunks_mut().0;
            timer::profile(|| transform_columns(rows));
            timer::profile(|| transpose(shmem, team, &incoming, rows));
        }
        (current, incoming) = (incoming.into_local(), current.into_shared());
    }
    let cycles = shmem.world().reduce(Timer::Zero.elapsed(), op::max);

    for (cell, &value) in current.iter().enumerate().filter(|_| team.is_some()) {
        let error = value - spectrum(place(cell), size);
        assert!(error.re.abs() + error.im.abs() < 1e-4);
    }
    if shmem.my_pe().number() == 0 {
        println!("{size}x{size} on {} PEs: {cycles} cycles", size / WIDTH);
    }
    Ok(())
}

/// Radix 2, by decimation in frequency, which leaves the rows in bit-reversed order.
#[inline(never)]
fn transform_columns(rows: &mut [[Complex; WIDTH]]) {
    for stage in (0..rows.len().ilog2()).rev() {
        let half = 1 << stage;
        for block in rows.chunks_exact_mut(2 * half) {
            let (upper, lower) = block.split_at_mut(half);
            for (k, (upper, lower)) in upper.iter_mut().zip(lower).enumerate() {
                butterflies(upper, lower, root(k, 2 * half));
            }
        }
    }
}

/// The columns share a twiddle factor, and none waits for another's result.
fn butterflies(upper: &mut [Complex; WIDTH], lower: &mut [Complex; WIDTH], twiddle: Complex) {
    for (a, b) in upper.iter_mut().zip(lower) {
        (*a, *b) = (*a + *b, (*a - *b) * twiddle);
    }
}

/// Sends each row to the PE that holds it as a column, and so undoes the bit reversal too.
fn transpose(shmem: Shmem, team: Team, incoming: &[Sym<Complex>], rows: &[[Complex; WIDTH]]) {
    let (size, top) = (rows.len(), team.rank() * WIDTH);
    // Each PE starts with its own columns, so that no two send to the same PE at once.
    for column in (top..size).chain(0..top) {
        let row = &rows[column.reverse_bits() >> (usize::BITS - size.ilog2())];
        let destination = &incoming[top * WIDTH + column % WIDTH..];
        let strides = Strides::new(WIDTH).destination(WIDTH);
        shmem.put_strided(destination, row, strides, team.pe(column / WIDTH));
    }
}

/// A faint plane wave and an impulse. The transform makes each into the other.
fn signal((y, x): (usize, usize), size: usize) -> Complex {
    let wave = root((size - 2) * y + (size - 7) * x, size) * real(1.0 / (size * size) as f32);
    wave + real(if (y, x) == (3, 5) { 1.0 } else { 0.0 })
}

fn spectrum((y, x): (usize, usize), size: usize) -> Complex {
    root(3 * y + 5 * x, size) + real(if (y, x) == (2, 7) { 1.0 } else { 0.0 })
}

/// e^(−2πik / `size`), for a power of two.
fn root(k: usize, size: usize) -> Complex {
    ROOTS[k * (MOST >> size.trailing_zeros()) % MOST]
}

/// The compiler sums the exponential's series, so the cores need no sine.
const fn roots() -> [Complex; MOST] {
    let mut roots = [real(0.0); MOST];
    let mut k = 0;
    while k < MOST {
        let angle = -TAU * k as f64 / MOST as f64;
        let (mut re, mut im, mut term) = (1.0, 0.0, 40.0);
        while term > 0.0 {
            (re, im) = (1.0 - im * angle / term, re * angle / term);
            term -= 1.0;
        }
        roots[k] = Complex { re: re as f32, im: im as f32 };
        k += 1;
    }
    roots
}

const fn real(re: f32) -> Complex {
    Complex { re, im: 0.0 }
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}
