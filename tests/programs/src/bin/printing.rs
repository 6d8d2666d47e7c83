//! The print macros, program arguments, and a flood of lines from every PE.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../prints.rs");

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    match argument() {
        "rust" => print_everything(),
        "c" => {
            host_printf!("%5d|%-4u|%#x|%03ld|%llu|%d%%\n", -42, 7_u8, 255_u32, 5, u64::MAX, me);
            host_printf!("%.2f|%8.1e|%g|%c|%-4s|\n", 1.005_f64, 1234.5_f32, 0.5, 'x', "ab");
            host_printf!("done\n");
        }
        "dbg" => {
            let (sum, _) = dbg!(dbg!(me.number() + 2) * 3, Some(0.5_f32));
            dbg!();
            println!("{sum}");
        }
        "arguments" => shmem.args().skip(2).for_each(|text| eprintln!("[{text}]")),
        _ => (0..200).for_each(|line| println!("PE {me} line {line} of {}", 200)),
    }
}
