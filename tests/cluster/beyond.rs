//! What the chip's test programs cannot reach: big data, `std`, and the ways in which a job ends.

#![no_std]
#![no_main]

extern crate std;

use std::vec::Vec;
use std::{thread, vec};

use eshmem::message::Layout;
use eshmem::prelude::*;

symmetric! {
    static FLAG: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) -> i32 {
    let is_last = shmem.my_pe().next().number() == 0;
    match shmem.args().nth(1).unwrap_or("") {
        "big" => big(shmem),
        "panic" if is_last => panic!("only {} does", "one"),
        "global-exit" if is_last => {
            print!("unfinished");
            shmem.global_exit(42)
        }
        "give-up" if is_last => return 9,
        "statuses" => return shmem.my_pe().number() as i32 * 3,
        "mismatch" => _ = shmem.alloc::<Sym<u8>>(8 + usize::from(is_last)),
        "thread" => {
            let me = shmem.my_pe();
            _ = thread::spawn(move || FLAG.put(1, me)).join();
        }
        "hang" => {
            println!("{}", std::process::id());
            FLAG.wait_until(|flag| flag == 1);
        }
        _ => {}
    }
    shmem.barrier_all();
    0
}

/// It needs a symmetric heap of exactly 100 MiB.
fn big(shmem: Shmem) {
    const LENGTH: usize = 300_000;
    let (me, world, members) = (shmem.my_pe(), shmem.world(), shmem.communicator());
    let (next, before) = (me.next().number(), me.previous().number());
    let words = |pe: usize| -> Vec<u64> { (0..LENGTH).map(|at| (pe << 32 | at) as u64).collect() };

    assert!(shmem.free_bytes() == 100 << 20 && shmem.alloc::<Sym<u8>>((100 << 20) + 1).is_err());
    let mut all = shmem.alloc::<Sym<u64>>((100 << 20) / 8).unwrap();
    let end = all.len() - LENGTH;
    shmem.put(&all[end..], &words(me.number()), me.next());
    assert!(all.resize(all.len() + 1).is_err() && shmem.alloc::<Sym<u8>>(1).is_err());
    assert!(all.into_local()[end..] == words(before));

    // A loop of plain loads must let the put in.
    FLAG.put(1, me.next());
    while FLAG.load() == 0 {}

    let (own, mut back) = (words(me.number()), vec![0; LENGTH]);
    members.send_receive((&own[..], next, 7), (&mut back[..], before, 7)).unwrap();
    assert!(back == words(before));
    let (evens, few) = (Layout::column(LENGTH / 2, 2), &mut back[..3]);
    let cut = members.send_receive((evens.of(&own), next, i32::MAX as u32), (few, None, None));
    assert!(cut.unwrap_err().status.count::<u64>() == LENGTH / 2 && back[2] as u32 == 4);

    world.reduce_into(&mut back[..], &own, |_, right| right);
    assert!(back == words(world.size() - 1));
    back.fill(1);
    world.exclusive_scan_slice(&mut back[..], 0, op::sum);
    assert!(back.iter().all(|&sum| sum == me.number() as u64));
    assert!(world.reduce(if me.number() == 0 { u64::MAX } else { 1 }, op::max) == u64::MAX);
}
