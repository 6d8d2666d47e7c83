//! Each PE should end with its left neighbour's square in `INBOX`, but PE 2 puts to the wrong PE.

#![no_std]
#![no_main]

use eshmem::prelude::*;

#[derive(Clone, Copy)]
struct Point {
    x: i32,
    y: f32,
}

symmetric! {
    static INBOX: Sym<i32>;
    static BLOCK: [Sym<i32>; 256];
}
static ORIGIN: Point = Point { x: 3, y: 0.5 };

fn square(number: i32) -> i32 {
    let result = number * number;
    result.abs()
}

fn scale(point: Point, factor: f64, count: usize) -> f32 {
    let mut last = point.x as f32;
    for i in 0..count {
        last = point.y * factor as f32 * i as f32;
    }
    last
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe().number();
    let value = square(me as i32 + 1);
    let last = scale(ORIGIN, 4.0, me + 2);
    INBOX.put(value, shmem.my_pe().next());
    shmem.barrier_all();
    if me == 2 {
        INBOX.put(-7, shmem.pe(1));
    }
    shmem.barrier_all();
    println!("PE {me} has {} and {last}", INBOX.load());
    let source = [42; 256];
    if me == 3 {
        shmem.session(|session| session.put(&BLOCK[..], &source, shmem.pe(0)));
    }
    shmem.barrier_all();
}
