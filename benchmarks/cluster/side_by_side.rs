//! Times calls from Rust beside the same ones from C, on 2 PEs. Its argument is `plain.c`, built as
//! a shared library. The two sides take turns, and each one's fastest round counts.

#![no_std]
#![no_main]

extern crate std;

use core::ffi::{CStr, c_char, c_int, c_void};
use core::hint::black_box;
use core::mem::transmute;
use std::ffi::CString;
use std::vec;

use eshmem::OutOfMemory;
use eshmem::prelude::*;

const ROUNDS: usize = 100;
const LONG: usize = (1 << 20) / 8;
/// About how long one side's round takes.
const ROUND_NANOSECONDS: u64 = 300_000;

type Loop = unsafe extern "C" fn(c_int, *mut f64, *mut f64, c_int);

// SAFETY: these are C's signatures.
unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

#[eshmem::main]
fn main(shmem: Shmem) -> Result<(), OutOfMemory> {
    const RTLD_NOW: c_int = 2;
    let path = CString::new(shmem.args().nth(1).expect("give the C library's path")).unwrap();
    // SAFETY: the path has an end.
    let library = unsafe { dlopen(path.as_ptr(), RTLD_NOW) };
    assert!(!library.is_null(), "cannot load {path:?}");
    // SAFETY: the library is loaded, and the name has an end.
    let function = |name: &CStr| unsafe { dlsym(library, name.as_ptr()) };
    // SAFETY: both functions that it is given take nothing.
    let call = |name| unsafe { transmute::<*mut c_void, extern "C" fn()>(function(name))() };

    let (world, other) = (shmem.world(), shmem.pe(1));
    let (remote, counter) = (shmem.alloc::<Sym<f64>>(LONG)?, shmem.alloc::<Atomic<u64>>(1)?);
    let (mut data, mut spare) = (vec![1.0; LONG], vec![1.0; LONG]);
    call(c"open_window");

    let rows = [c"put", c"get", c"fetch_add", c"barrier", c"sum"].map(|name| (name, 1));
    for (name, count) in rows.into_iter().chain([c"put", c"get", c"sum"].map(|name| (name, LONG))) {
        let (data, spare, remote) = (&mut data[..count], &mut spare[..count], &remote[..count]);
        let takes_part = world.rank() == 0 || name == c"barrier" || name == c"sum";
        let mut time = |is_c: bool, calls: u64| {
            shmem.barrier_all();
            let start = timer::wall_nanoseconds();
            match name.to_bytes() {
                _ if !takes_part => {}
                // SAFETY: the function is a `Loop`, and both slices hold `count` doubles.
                _ if is_c => unsafe {
                    let in_c = transmute::<*mut c_void, Loop>(function(name));
                    in_c(calls as c_int, data.as_mut_ptr(), spare.as_mut_ptr(), count as c_int);
                },
                b"put" => (0..calls).for_each(|_| {
                    shmem.put(remote, data, other);
                    shmem.quiet();
                }),
                b"get" => (0..calls).for_each(|_| shmem.get(&mut *data, remote, other)),
                b"fetch_add" => (0..calls).for_each(|_| _ = counter[0].fetch_add(1, other)),
                b"barrier" => (0..calls).for_each(|_| shmem.barrier_all()),
                _ if count == 1 => (0..calls).for_each(|_| _ = black_box(world.sum(data[0]))),
                _ => (0..calls).for_each(|_| world.reduce_into(&mut *spare, data, op::sum)),
            }
            (timer::wall_nanoseconds() - start) as f64 / calls as f64
        };
        let first_guess = (0..5).map(|_| time(false, 4)).fold(f64::MAX, f64::min);
        let calls = world.broadcast((ROUND_NANOSECONDS / (first_guess as u64 + 1)).max(4), 0);
        let mut fastest = [f64::MAX; 2];
        for side in (0..2 * ROUNDS).map(|round| round % 2) {
            fastest[side] = fastest[side].min(time(side == 1, calls));
        }
        let ([rust, c], name, bytes) = (fastest, name.to_string_lossy(), 8 * count);
        if world.rank() == 0 {
            println!(
                "{name:9} {bytes:7} bytes: Rust {rust:9.0} ns, C {c:9.0} ns, ratio {:.2}",
                rust / c
            );
        }
    }
    call(c"close_window");
    Ok(())
}
