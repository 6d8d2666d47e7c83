//! Atomic updates of DRAM, and waits on it.
//!
//! TESTSET works only in SRAM, so the guard lies there, in the PE whose copy is updated. Nothing
//! orders its release after a write to DRAM, so the write is confirmed first. That takes long, which
//! is why atomics in SRAM have another guard.

use core::sync::atomic::AtomicU32;

use bytemuck::Pod;

use super::order::for_read;
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{LocalAddress, RemoteAddress, address_of};
use crate::chip::instruction::test_and_set;
use crate::transport::mesh::dram::confirm_dram;
use crate::transport::mesh::identity::pe_count;
use crate::transport::mesh::route::global_base;
use crate::transport::pe::Pe;

module_role!(Synchronising);

/// Between two tries at a guard, in turns of a loop. A PE that gives one up waits for twice as long,
/// so that it does not take it again before the others have tried.
const TURNS_BETWEEN_TRIES: usize = 16;
/// Between two polls of DRAM, for each PE, so that polls leave most of the link to other work.
const TURNS_BETWEEN_POLLS: usize = 16;

static GUARD: AtomicU32 = AtomicU32::new(0);

/// Writes what `update` makes of `pe`'s copy, unless that is nothing, and returns the old value.
///
/// # Safety
/// A symmetric `T` lies at `address`, in DRAM.
#[inline(always)]
#[role(AtomicUpdate)]
pub unsafe fn update<T: Pod>(
    address: LocalAddress,
    pe: Pe,
    update: impl FnOnce(T) -> Option<T>,
) -> T {
    let place = take_guard(address, pe);
    // SAFETY: `place` is `pe`'s copy of the `T`, and this PE holds the guard.
    unsafe {
        let old = access::load(place);
        let is_written = update(old).map(|new| access::store(place, new)).is_some();
        release_guard(pe, is_written);
        old
    }
}

#[inline(always)]
fn guard_of(pe: Pe) -> RemoteAddress {
    global_base(pe) + address_of(&GUARD)
}

/// Returns `pe`'s copy of what lies at `address`.
#[inline(never)]
#[role(Wait)]
fn take_guard(address: LocalAddress, pe: Pe) -> LocalAddress {
    let place = for_read(address, pe);
    // SAFETY: the base is global, and every PE has its guard at this address.
    while unsafe { test_and_set(guard_of(pe), 1) } != 0 {
        pause(TURNS_BETWEEN_TRIES);
    }
    place
}

#[inline(never)]
fn release_guard(pe: Pe, is_written: bool) {
    if is_written {
        confirm_dram();
    }
    // SAFETY: every PE has its guard at this address.
    unsafe { store_last(guard_of(pe), 0u32) };
    pause(2 * TURNS_BETWEEN_TRIES);
}

/// Waits until `pe`'s copy meets `condition`, and returns it.
///
/// # Safety
/// A symmetric `T` lies at `address`, in DRAM.
#[inline(always)]
pub unsafe fn wait_until<T: Pod>(
    address: LocalAddress,
    pe: Pe,
    mut condition: impl FnMut(T) -> bool,
) -> T {
    let is_wanted = |value| {
        let is_met = condition(value);
        if !is_met {
            pause(TURNS_BETWEEN_POLLS * pe_count());
        }
        is_met
    };
    // SAFETY: that is `pe`'s copy of the `T`, to which no reference is lent.
    unsafe { poll(for_read(address, pe), is_wanted) }
}

#[inline(never)]
fn pause(turns: usize) {
    for _ in 0..turns {
        // SAFETY: the assembly is empty. It only keeps the loop.
        unsafe { core::arch::asm!("", options(nomem, nostack)) };
    }
}
