#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static INBOX: Sym<usize>;
}

/// Gives `value` to the next PE, and returns what the previous one gave.
fn pass_on(shmem: Shmem, value: usize) -> usize {
    shmem.barrier_all();
    INBOX.put(value, shmem.my_pe().next());
    shmem.barrier_all();
    INBOX.load()
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    println!("PE {me} heard from PE {}", pass_on(shmem, me.number()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[eshmem::test]
    fn each_pe_hears_the_previous_one(shmem: Shmem) {
        let me = shmem.my_pe();
        assert_eq!(pass_on(shmem, me.number()), me.previous().number());
    }
}
