//! A stage of the pipeline. It keeps its first number, a prime, and drops that one's multiples.

#![no_std]
#![no_main]

mod channel;

use channel::{Channel, END};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let (mut channel, mut prime) = (Channel::default(), None);
    while let Some(number) = channel.receive(shmem) {
        if !number.is_multiple_of(*prime.get_or_insert(number)) {
            channel.send(shmem, number);
        }
    }
    channel.send(shmem, END);
    _ = shmem.world().sum(u32::from(prime.is_some()));
}
