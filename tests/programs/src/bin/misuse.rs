//! The last PE makes the mistake that the argument names. The test finds each line by its name.

#![no_std]
#![no_main]

use eshmem::Placement;
use eshmem::prelude::*;

include!("../check.rs");

symmetric! {
    static WORDS: [Sym<u32>; 4];
    static CELL: Atomic<i32> = 10;
}

#[eshmem::main]
fn main(shmem: Shmem) -> Result<i32, &'static str> {
    let (me, world, n) = (shmem.my_pe(), shmem.world(), shmem.n_pes());
    let errs = me.next().number() == 0;
    let extra = usize::from(errs);
    match argument() {
        "sizes" => _ = shmem.alloc::<Sym<u32>>(8 + extra),
        "types" if errs => _ = shmem.alloc::<Lock>(8),
        "types" | "missing" if !errs => _ = shmem.alloc::<Sym<u32>>(8),
        "missing" => shmem.barrier_all(),
        "lengths" => world.broadcast_slice(&WORDS[..2 + extra], 0),
        "divide" if !errs => {
            dawdle(2000);
            println!("{}", CELL.div_fetch(1, shmem.pe(0)));
        }
        "statuses" => return Ok(if me.number() < 2 { 0 } else { 40 + me.number() as i32 }),
        "global" if !errs => shmem.barrier_all(),
        _ if !errs => {}
        "global" => shmem.global_exit(7),
        "error" => return Err("no luck"),
        "pe" => WORDS[0].put(1, shmem.pe(n)),
        "rank" => _ = world.broadcast(1, n),
        "range" => shmem.put(&WORDS[..n + 1], &[0; 64][..n + 1], me),
        "length" => shmem.get(&mut [0; 3], &WORDS, me),
        "stride" => shmem.put_strided(&WORDS, &[0; 3], Strides::new(3).destination(2), me),
        "index" => shmem.direct(&WORDS, me).store(4, 0),
        "split" => _ = world.split_strided(1, 2, n),
        "bank" => _ = Placement::ANYWHERE.in_bank(n),
        "divide" => CELL.div(0, shmem.pe(0)),
        "panic" => panic!("{:?} went wrong", Some(n)),
        _ => return Err("no such mistake"),
    }
    Ok(0)
}
