//! Starting, ending, time, and what the library says about itself.

use core::ffi::c_int;

use eshmem::__private::{PerCore, SHMEM};
use eshmem::message::raw::{Allocator, use_c_memory};
use eshmem::timer::wall_nanoseconds;

use crate::comm::{self, Handle};
use crate::error::{Error, LAST_CODE, Result, ensure};
use crate::{ANY_SOURCE, PROC_NULL, allocate, free, give, give_text, malloc, operation};

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum State {
    Unstarted,
    Running,
    Finalized,
}

static STATE: PerCore<State> = PerCore::new(State::Unstarted);
static THREAD_LEVEL: PerCore<c_int> = PerCore::new(0);

/// By key from 1: `MPI_TAG_UB`, `MPI_HOST`, `MPI_IO`, `MPI_WTIME_IS_GLOBAL`, `MPI_LASTUSEDCODE`.
static ATTRIBUTES: [c_int; 5] = [c_int::MAX, PROC_NULL, ANY_SOURCE, 0, LAST_CODE];

#[inline(always)]
pub fn is_running() -> bool {
    STATE.get() == State::Running
}

unsafe fn start() -> Result {
    ensure(STATE.get() == State::Unstarted, Error::Other)?;
    STATE.set(State::Running);
    use_c_memory(Allocator(malloc, free));
    comm::start();
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn MPI_Wtime() -> f64 {
    wall_nanoseconds() as f64 * 1e-9
}

#[unsafe(no_mangle)]
extern "C" fn MPI_Wtick() -> f64 {
    1.0 / f64::from(eshmem_contract::memory::CLOCK_HZ)
}

functions! {
    fn MPI_Init(_count: usize, _arguments: usize) {
        start()?
    }

    // A PE cannot start a second thread, so it meets any level.
    fn MPI_Init_thread(_count: usize, _arguments: usize, required: c_int, provided: *mut c_int) {
        start()?;
        THREAD_LEVEL.set(required);
        give(provided, required)?
    }

    fn MPI_Query_thread(provided: *mut c_int) {
        give(provided, THREAD_LEVEL.get())?
    }

    fn MPI_Is_thread_main(flag: *mut c_int) {
        give(flag, 1)?
    }

    fn MPI_Initialized(flag: *mut c_int) {
        give(flag, (STATE.get() != State::Unstarted).into())?
    }

    fn MPI_Finalized(flag: *mut c_int) {
        give(flag, (STATE.get() == State::Finalized).into())?
    }

    fn MPI_Finalize() {
        ensure(is_running(), Error::Other)?;
        operation::finish_detached_sends();
        comm::last_barrier();
        STATE.set(State::Finalized)
    }

    fn MPI_Abort(_comm: Handle, status: c_int) {
        eshmem::eprintln!("PE {} called MPI_Abort with the code {status}", SHMEM.my_pe());
        SHMEM.global_exit(status)
    }

    fn MPI_Get_version(version: *mut c_int, subversion: *mut c_int) {
        give(version, 3)?;
        give(subversion, 1)?
    }

    fn MPI_Get_library_version(to: *mut u8, length: *mut c_int) {
        give_text(b"eshmem MPI", to, length)?
    }

    fn MPI_Get_processor_name(to: *mut u8, length: *mut c_int) {
        let (mut name, id) = (*b"epiphany-0x000", SHMEM.my_pe().core_id() as usize);
        for (place, digit) in name.iter_mut().rev().take(3).enumerate() {
            *digit = b"0123456789abcdef"[id >> (4 * place) & 15];
        }
        give_text(&name, to, length)?
    }

    fn MPI_Comm_get_attr(comm: Handle, key: c_int, value: *mut *const c_int, flag: *mut c_int) in comm {
        comm.get()?;
        let attribute = ATTRIBUTES.get((key as usize).wrapping_sub(1));
        give(flag, attribute.is_some().into())?;
        attribute.map_or(Ok(()), |attribute| give(value, attribute))?
    }

    fn MPI_Alloc_mem(bytes: c_int, _info: usize, block: *mut *mut u8) {
        give(block, allocate(usize::try_from(bytes).or(Err(Error::Argument))?)?)?
    }

    fn MPI_Free_mem(block: usize) {
        free(block)
    }

    fn MPI_Get_address(location: usize, address: *mut usize) {
        give(address, location)?
    }
}
