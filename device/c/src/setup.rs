//! Who runs, ordering, and direct pointers.

use core::ffi::c_int;
use core::ptr::null;

use eshmem::__private::{PerCore, SHMEM, small_barrier_all, symmetric_top};
use eshmem_contract::probe;

use crate::{Address, cells, heap, pe, team, transfer};

/// The calls of `shmem_init` that no `shmem_finalize` has matched.
static DEPTH: PerCore<c_int> = PerCore::new(0);
static THREAD_LEVEL: PerCore<c_int> = PerCore::new(0);

fn is_symmetric(address: Address) -> bool {
    #[cfg(symmetric_dram)]
    if eshmem::__private::is_symmetric_in_dram(eshmem::__private::address_of(address)) {
        return true;
    }
    (1..symmetric_top()).contains(&address.addr())
}

entries! {
    // A PE cannot start a second thread, so it meets any level.
    fn init(thread_level: c_int) {
        DEPTH.update(|depth| depth + 1);
        THREAD_LEVEL.update(|level| level.max(thread_level));
        small_barrier_all();
    }

    fn finalize() {
        small_barrier_all();
        DEPTH.update(|depth| depth - 1);
        if DEPTH.get() == 0 {
            // SAFETY: every PE has passed the barrier above, and after the last `shmem_finalize`
            // the program uses no block and no team.
            unsafe {
                heap::free_all();
                team::destroy_all();
            }
        }
    }

    fn is_initialized() -> c_int {
        (DEPTH.get() > 0).into()
    }

    fn thread_level() -> c_int {
        THREAD_LEVEL.get()
    }

    fn global_exit(status: c_int) -> ! {
        SHMEM.global_exit(status)
    }

    fn my_pe() -> c_int {
        SHMEM.my_pe().number() as c_int
    }

    fn n_pes() -> c_int {
        SHMEM.n_pes() as c_int
    }

    fn is_accessible(address: Address) -> c_int {
        (is_symmetric(address) || transfer::is_constant_in_dram(address)).into()
    }

    fn pointer(address: Address, number: c_int) -> Address {
        match SHMEM.try_pe(number as usize) {
            Some(pe) if is_symmetric(address) && pe != SHMEM.my_pe() => {
                // SAFETY: the slice is empty, and a symmetric address is not null.
                SHMEM.direct(unsafe { cells::<u8>(address, 0) }, pe).as_ptr()
            }
            Some(_) if is_symmetric(address) || transfer::is_constant_in_dram(address) => address,
            _ => null(),
        }
    }

    fn fence() {
        SHMEM.fence();
    }

    fn quiet() {
        SHMEM.quiet();
    }

    fn pe_quiet(number: c_int) {
        probe::Quiet();
        SHMEM.pe_quiet(pe(number));
    }

    fn barrier_all() {
        SHMEM.barrier_all();
    }

    fn sync_all() {
        SHMEM.sync_all();
    }
}
