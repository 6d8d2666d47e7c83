//! Wait and test in all their forms.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

symmetric! {
    static FLAGS: [Atomic<i32>; 4];
    static PLAIN: [Sym<u64>; 2];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let next = shmem.my_pe().next();
    let is_set = |_, flag| flag != 0;
    let mut indices = [0; 4];
    check!(FLAGS.test_any(is_set).is_none() && !FLAGS.test_all(is_set));
    check!(FLAGS.test_some(&mut indices, is_set).is_empty());
    check!(FLAGS[..0].test_all(is_set) && FLAGS[..0].wait_until_any(is_set).is_none());
    check!(FLAGS[..0].wait_until_some(&mut indices, is_set).is_empty());
    shmem.barrier_all();

    FLAGS[2].set(-5, next);
    check!(FLAGS.wait_until_any(is_set) == Some(2));
    check!(FLAGS[2].wait_until(|flag| flag < 0) == -5);
    shmem.barrier_all();

    FLAGS[0].set(7, next);
    check!(FLAGS.wait_until_some(&mut indices, |index, flag| index != 2 && flag > 0) == [0]);
    check!(FLAGS.test_some(&mut indices, is_set) == [0, 2]);
    check!(FLAGS.test_any(is_set) != FLAGS.test_any(is_set), "one element is always passed over");
    shmem.barrier_all();

    FLAGS[1].add(1, next);
    FLAGS[3].sub(1, next);
    FLAGS.wait_until_all(|index, flag| flag == [7, 1, -5, -1][index]);
    check!(FLAGS.test_all(is_set));

    shmem.put(&PLAIN, &[1 << 40, 3], next);
    PLAIN.wait_until_all(|_, value| value != 0);
    check!(PLAIN[0].wait_until(|value| value > 0) == 1 << 40);
}
