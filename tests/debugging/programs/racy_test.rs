//! Two tests that pass, though one has a race.

#![no_std]

use eshmem::prelude::*;

symmetric! {
    static WORD: Sym<u32>;
}

#[eshmem::test]
fn all_write_one_word(shmem: Shmem) {
    WORD.put(1, shmem.pe(0));
}

#[eshmem::test]
fn each_writes_its_neighbour(shmem: Shmem) {
    WORD.put(1, shmem.my_pe().next());
}
