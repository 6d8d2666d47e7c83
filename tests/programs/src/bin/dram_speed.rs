//! Prints the cycles in which one PE moves 4 KiB from and to DRAM, in several shapes.

#![no_std]
#![no_main]

use eshmem::prelude::*;

const BYTES: usize = 4096;
const ROW: usize = 32;
const WIDTH: usize = 256;

dram! {
    static FAR: [Dram<u8>; BYTES / ROW * WIDTH];
}

#[repr(align(8))]
struct Aligned([u8; BYTES]);

#[eshmem::main]
fn main(shmem: Shmem) {
    let near = &mut Aligned([0; BYTES]).0;
    for offset in [0, 4, 1] {
        let far = &FAR[offset..][..BYTES];
        let read = timer::measure(|| shmem.read_dram(&mut *near, far));
        let write = timer::measure(|| {
            shmem.write_dram(far, near);
            shmem.quiet();
        });
        println!("In one piece, at offset {offset}: {} {}", read.0, write.0);
    }
    let rows = Strides::new(BYTES / ROW).block(ROW);
    for offset in [0, 1] {
        let far = &FAR[offset..];
        let read = timer::measure(|| shmem.read_dram_strided(&mut *near, far, rows.source(WIDTH)));
        let write = timer::measure(|| {
            shmem.write_dram_strided(far, near, rows.destination(WIDTH));
            shmem.quiet();
        });
        println!("Strided rows of {ROW} bytes, at offset {offset}: {} {}", read.0, write.0);
    }
    let far = || FAR.chunks(WIDTH).map(|row| &row[..ROW]);
    let read = timer::measure(|| {
        shmem.session(|it| near.chunks_mut(ROW).zip(far()).for_each(|(a, b)| it.read_dram(a, b)));
    });
    let write = timer::measure(|| {
        shmem.session(|it| far().zip(near.chunks(ROW)).for_each(|(a, b)| it.write_dram(a, b)));
    });
    println!("A call for each such row, in a session: {} {}", read.0, write.0);
    let read = timer::measure(|| {
        near.chunks_mut(ROW).zip(far()).for_each(|(to, from)| shmem.read_dram(to, from));
    });
    let write = timer::measure(|| {
        far().zip(near.chunks(ROW)).for_each(|(to, from)| shmem.write_dram(to, from));
        shmem.quiet();
    });
    println!("A blocking call for each: {} {}", read.0, write.0);
}
