//! Sends eight sevens to PE 1.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("inbox.rs");

#[eshmem::main]
fn main(shmem: Shmem) {
    shmem.put_signal(&INBOX, &[7; 8], &FILLED, SignalOp::Set(1), shmem.pe(1));
}
