// What the test programs share. They `include!` it, so that each still builds as one file.

/// `assert!` with a message that the host formats, which keeps the programs small.
#[allow(unused_macros)]
macro_rules! check {
    ($condition:expr $(, $($detail:tt)*)?) => {
        let holds: bool = $condition;
        if !holds {
            let shmem = eshmem::__private::SHMEM;
            eshmem::eprint!("line {} fails on PE {}. ", line!(), shmem.my_pe());
            eshmem::eprintln!($($($detail)*)?);
            shmem.global_exit(1);
        }
    };
}

/// A number that depends on every bit of both arguments.
#[allow(dead_code)]
#[inline(never)]
fn mix(a: usize, b: usize) -> u32 {
    let mixed = (a as u32 + 1).wrapping_mul(0x9E37_79B9) ^ (b as u32 + 1).wrapping_mul(0x85EB_CA6B);
    (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D).rotate_left(13)
}

/// Wastes about `cycles` cycles.
#[cfg(target_os = "none")]
#[allow(dead_code)]
fn dawdle(cycles: u32) {
    (0..cycles / 8).for_each(|round| _ = core::hint::black_box(round));
}

/// On a cluster another PE can take a scheduler's turn to answer, so a cycle stands for 20 µs. The
/// loads let the library serve the others meanwhile.
#[cfg(not(target_os = "none"))]
#[allow(dead_code)]
fn dawdle(cycles: u32) {
    eshmem::symmetric! { static IDLE: eshmem::Sym<u8>; }
    let end = eshmem::timer::wall_nanoseconds() + u64::from(cycles) * 20_000;
    IDLE.wait_until(|_| eshmem::timer::wall_nanoseconds() >= end);
}

/// The program's first argument, or nothing.
#[allow(dead_code)]
fn argument() -> &'static str {
    eshmem::__private::SHMEM.args().nth(1).unwrap_or("")
}
