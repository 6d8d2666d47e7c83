#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static INPUT: Sym<u32>;
    static TOTAL: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, width) = (shmem.my_pe(), shmem.n_pes());
    TOTAL.store(shmem.world().sum(INPUT.load() + me.number() as u32));
    if me.number() == width - 1 {
        println!("PE {me} at {},{} got {}", me.row(), me.column(), shmem.args().last().unwrap());
        println!(
            "{:>width$} {:#x} {:.2} {} {:?}",
            -7i8,
            u64::MAX,
            1.5f32,
            u128::MAX,
            &[1u16, 2][..]
        );
        eprintln!("{} {} {:?}", true, 'é', Some(width));
        eshmem::host_printf!("%5.1f|%-3d|\n", 2.25f64, 7);
    }
    shmem.barrier_all();
    match shmem.args().last() {
        Some("panic") => assert!(me.number() != 1, "as asked"),
        Some("exit") => shmem.global_exit(9),
        Some("hang") if me.number() == 0 => shmem.barrier_all(),
        Some("race") => TOTAL.put(0, shmem.pe(0)),
        _ => {}
    }
}
