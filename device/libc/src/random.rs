//! `rand` and `drand48`.

use core::ffi::{c_int, c_long};

static mut STATE: u32 = 1;
static mut STATE_48: [u16; 3] = [0; 3];

/// POSIX's 48-bit generator.
fn next_48(state: &mut [u16; 3]) -> u64 {
    let old = state.iter().rfold(0, |all, &part| (all << 16) | u64::from(part));
    let new = old.wrapping_mul(0x5_DEEC_E66D).wrapping_add(0xB) & ((1 << 48) - 1);
    *state = [new as u16, (new >> 16) as u16, (new >> 32) as u16];
    new
}

c_functions! {
    // A counter, mixed, so that the seeds of neighbouring PEs give unrelated numbers.
    fn rand_r(state: *mut u32) -> c_int {
        // SAFETY: the program passes its own state.
        let state = unsafe { &mut *state };
        *state = state.wrapping_add(0x9E37_79B9);
        let mut bits = *state;
        bits = (bits ^ (bits >> 16)).wrapping_mul(0x85EB_CA6B);
        bits = (bits ^ (bits >> 13)).wrapping_mul(0xC2B2_AE35);
        ((bits ^ (bits >> 16)) >> 1) as c_int
    }

    fn rand() -> c_int {
        // SAFETY: nothing else borrows the state.
        unsafe { rand_r(&raw mut STATE) }
    }

    fn srand(seed: u32) {
        // SAFETY: nothing else borrows the state.
        unsafe { STATE = seed };
    }

    fn random() -> c_long {
        // SAFETY: nothing else borrows the state.
        unsafe { rand_r(&raw mut STATE) }
    }

    fn srandom(seed: u32) {
        // SAFETY: nothing else borrows the state.
        unsafe { STATE = seed };
    }

    fn srand48(seed: c_long) {
        // SAFETY: nothing else borrows the state.
        unsafe { STATE_48 = [0x330E, seed as u16, (seed >> 16) as u16] };
    }

    fn erand48(state: *mut [u16; 3]) -> f64 {
        // SAFETY: the program passes three words of state.
        unsafe { next_48(&mut *state) as f64 * (1.0 / (1u64 << 48) as f64) }
    }

    fn nrand48(state: *mut [u16; 3]) -> c_long {
        // SAFETY: the program passes three words of state.
        unsafe { (next_48(&mut *state) >> 17) as c_long }
    }

    fn jrand48(state: *mut [u16; 3]) -> c_long {
        // SAFETY: the program passes three words of state.
        unsafe { (next_48(&mut *state) >> 16) as c_long }
    }

    fn drand48() -> f64 {
        // SAFETY: nothing else borrows the state.
        unsafe { erand48(&raw mut STATE_48) }
    }

    fn lrand48() -> c_long {
        // SAFETY: nothing else borrows the state.
        unsafe { nrand48(&raw mut STATE_48) }
    }

    fn mrand48() -> c_long {
        // SAFETY: nothing else borrows the state.
        unsafe { jrand48(&raw mut STATE_48) }
    }
}
