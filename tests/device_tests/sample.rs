//! Tests that pass and tests that fail, for the test of `eshmem test`. There is no entry function.

#![no_std]

mod good {
    use core::hint::black_box;

    use eshmem::prelude::*;

    #[eshmem::test(pes = 2)]
    fn counts_its_pes(shmem: Shmem) {
        println!("not captured");
        assert!(shmem.n_pes() == 2);
    }

    #[eshmem::test]
    fn has_the_pes_of_the_command_line(shmem: Shmem) -> i32 {
        shmem.n_pes() as i32 - 3
    }

    #[eshmem::test]
    #[should_panic(expected = "a; \"b\"")]
    fn panics() {
        panic!("with a; \"b\" in it");
    }

    #[eshmem::test]
    #[should_panic]
    fn overflows() -> i32 {
        black_box(i32::MAX) + 1
    }

    #[eshmem::test]
    #[ignore = "to show that it can be"]
    fn slow() {
        println!("not captured");
    }
}

mod bad {
    use eshmem::prelude::*;

    symmetric! {
        static FLAG: Sym<u32>;
    }

    #[eshmem::test]
    fn asserts(shmem: Shmem) {
        if shmem.my_pe().number() == 1 {
            println!("seen on failure");
            panic!();
        }
    }

    #[eshmem::test]
    fn deadlocks() {
        FLAG.wait_until(|flag| flag == 1);
    }

    #[eshmem::test]
    #[should_panic]
    fn does_not_panic() {}

    #[eshmem::test]
    #[should_panic = "other"]
    fn panics_otherwise() {
        panic!("one");
    }

    #[eshmem::test(pes = 1)]
    fn returns_an_error() -> Result<(), u8> {
        Err(7)
    }
}
