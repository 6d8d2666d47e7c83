//! `e_mutex.h`: mutexes, and the workgroup's barrier.
//!
//! The barrier gathers at the group's first core, which then lets each other one go. A tree would
//! be sooner, but the mesh keeps order only between two cores, and programs count on what they
//! wrote to or from the first core having arrived.

use core::ptr::with_exposed_provenance_mut;

use eshmem::__private::{PerCore, RemoteAddress, module_role, role, test_and_set};

use super::group::{GROUP, global, id_at, on_core, own_id};

module_role!(Synchronising);

/// On the group's first core, how many cores the group has. On the others, 0.
static GATHERED: PerCore<usize> = PerCore::new(0);

/// Returns 0 if this core now holds the mutex, and else the id of the one that does.
///
/// # Safety
/// A mutex lies at this global address.
#[inline(always)]
#[role(Lock)]
unsafe fn try_lock(address: usize, id: u32) -> u32 {
    // SAFETY: the address is global, and a mutex is an aligned word of SRAM.
    unsafe { test_and_set(RemoteAddress::new(address), id) }
}

/// # Safety
/// A mutex lies at this global address.
#[inline(always)]
#[role(Wait)]
unsafe fn lock(address: usize, id: u32) {
    // SAFETY: a mutex lies there.
    while unsafe { try_lock(address, id) } != 0 {}
}

/// Waits until another core has set `flag`, and clears it.
///
/// # Safety
/// It is a byte of this core's barrier.
#[inline(always)]
#[role(Wait)]
unsafe fn take(flag: *mut u8) {
    // SAFETY: it is a byte of the barrier, which nobody sets again before this core has answered.
    unsafe {
        while flag.read_volatile() == 0 {}
        flag.write_volatile(0);
    }
}

elib_functions! {
    // A mutex starts as 0. Clearing it here could free it under a core that was sooner.
    fn e_mutex_init(_row: u32, _column: u32, _mutex: *mut u32, _attributes: usize) {}

    fn e_mutex_lock(row: u32, column: u32, mutex: *mut u32) {
        // SAFETY: the program's mutex lies there.
        unsafe { lock(global(row, column, mutex.expose_provenance()), own_id()) }
    }

    fn e_mutex_trylock(row: u32, column: u32, mutex: *mut u32) -> u32 {
        // SAFETY: the program's mutex lies there.
        unsafe { try_lock(global(row, column, mutex.expose_provenance()), own_id()) }
    }

    fn e_mutex_unlock(row: u32, column: u32, mutex: *mut u32) {
        let address = global(row, column, mutex.expose_provenance());
        // SAFETY: the program's mutex lies there.
        unsafe { with_exposed_provenance_mut::<u32>(address).write_volatile(0) }
    }

    fn e_barrier_init(flags: *mut u8, targets: *mut usize) {
        let (flags, is_first) = (flags.expose_provenance(), (GROUP.row | GROUP.column) == 0);
        let mut number = 0;
        for row in 0..GROUP.rows {
            for column in 0..GROUP.columns {
                // SAFETY: there is a target for each core of the group.
                unsafe {
                    if is_first {
                        targets.add(number).write(on_core(id_at(row, column), flags));
                    } else if (row, column) == (GROUP.row, GROUP.column) {
                        return targets.write(on_core(id_at(0, 0), flags + number));
                    }
                }
                number += 1;
            }
        }
        GATHERED.set(number);
    }

    fn e_barrier(flags: *mut u8, targets: *const usize) {
        // SAFETY: `e_barrier_init` has aimed the target at a flag of another core's.
        let set = |index| unsafe {
            with_exposed_provenance_mut::<u8>(targets.add(index).read()).write_volatile(1)
        };
        let count = GATHERED.get();
        // SAFETY: there is a flag for each core of the group.
        unsafe {
            if count == 0 {
                set(0);
                return take(flags);
            }
            for index in 1..count {
                take(flags.add(index));
            }
        }
        for index in 1..count {
            set(index);
        }
    }
}
