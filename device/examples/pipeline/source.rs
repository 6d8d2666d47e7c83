//! The first program of a pipeline that finds primes: it sends out the numbers from 2 to 2,000.
//!
//! `eshmem run source.rs : -n 14 sieve.rs : sink.rs`

#![no_std]
#![no_main]

mod channel;

use channel::{Channel, END};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let mut channel = Channel::default();
    (2..=2000).chain([END]).for_each(|number| channel.send(shmem, number));
    _ = shmem.world().sum(0_u32);
}
