//! The end of the pipeline. It counts what the sieves let through, and adds the primes they kept.

#![no_std]
#![no_main]

mod channel;

use channel::Channel;
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let mut channel = Channel::default();
    let passed = core::iter::from_fn(|| channel.receive(shmem)).count() as u32;
    println!("{} primes up to 2000", shmem.world().sum(passed));
}
