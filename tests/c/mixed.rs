//! The Rust half of `mixed.c`.

#![no_std]

unsafe extern "C" {
    safe fn square_of_my_pe() -> i32;
}

#[unsafe(no_mangle)]
extern "C" fn sum_of_squares() -> i32 {
    eshmem::Shmem::in_c_program().world().sum(square_of_my_pe())
}
