//! Starting, ending, time, errors, and what the library says about itself.

use core::ffi::c_int;

use eshmem::__private::{PerCore, SHMEM, panic_heading};
use eshmem::message::raw::{Allocator, last_barrier, use_c_memory};
use eshmem::timer::wall_nanoseconds;
use eshmem_contract::probe;

use crate::algorithm::operation;
use crate::base::Address;
use crate::base::argument::{InOut, Out, give_text, required};
use crate::base::error::{self, Error, LAST_CODE, Result, ensure};
use crate::base::memory::{allocate, free, malloc};
use crate::base::state::{STATE, State};
use crate::object::comm::{self, CommHandle, Handler};
use crate::object::handler::{self, NULL_HANDLER, raise};

static THREAD_LEVEL: PerCore<c_int> = PerCore::new(0);

fn start() -> Result {
    ensure(STATE.get() == State::Unstarted, Error::Other)?;
    // SAFETY: the library has not started, so no message has moved. The allocator is C's own.
    unsafe {
        use_c_memory(Allocator(malloc, free));
        comm::start();
    }
    STATE.set(State::Running);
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
    fn MPI_Init_thread(_count: usize, _arguments: usize, level: c_int, provided: Out<c_int>) {
        start()?;
        THREAD_LEVEL.set(level);
        provided.set(level)?
    }

    fn MPI_Query_thread(provided: Out<c_int>) {
        provided.set(THREAD_LEVEL.get())?
    }

    fn MPI_Is_thread_main(flag: Out<c_int>) {
        flag.set(1)?
    }

    fn MPI_Initialized(flag: Out<c_int>) {
        flag.set((STATE.get() != State::Unstarted).into())?
    }

    fn MPI_Finalized(flag: Out<c_int>) {
        flag.set((STATE.get() == State::Finalized).into())?
    }

    fn MPI_Finalize() {
        CommHandle::alone().owner()?.delete_all()?;
        CommHandle::world().owner()?.delete_all()?;
        probe::MpiFinalize();
        operation::finish_detached_sends();
        last_barrier();
        STATE.set(State::Finalized)
    }

    fn MPI_Abort(_comm: CommHandle, status: c_int) {
        eshmem::eprintln!("PE {} called MPI_Abort with the code {status}", SHMEM.my_pe());
        SHMEM.global_exit(status)
    }

    fn MPI_Get_version(version: Out<c_int>, subversion: Out<c_int>) {
        version.set(3)?;
        subversion.set(1)?
    }

    fn MPI_Get_library_version(to: *mut u8, length: Out<c_int>) {
        // SAFETY: the program gives room for `MPI_MAX_LIBRARY_VERSION_STRING`, which is 32.
        unsafe { give_text(b"eshmem MPI", to, length)? }
    }

    fn MPI_Get_processor_name(to: *mut u8, length: Out<c_int>) {
        let mut name = *b"epiphany-0x000";
        let mut id = SHMEM.my_pe().core_id() as usize;
        for digit in name.iter_mut().rev().take(3) {
            *digit = b"0123456789abcdef"[id % 16];
            id /= 16;
        }
        // SAFETY: the program gives room for `MPI_MAX_PROCESSOR_NAME`, which is 32.
        unsafe { give_text(&name, to, length)? }
    }

    fn MPI_Alloc_mem(bytes: c_int, _info: usize, block: Out<*mut u8>) {
        block.set(allocate(usize::try_from(bytes).or(Err(Error::Argument))?)?)?
    }

    fn MPI_Free_mem(block: Address) {
        // SAFETY: the program gives back a block of `MPI_Alloc_mem`, which came from `malloc`.
        unsafe { free(block) }
    }

    fn MPI_Get_address(location: Address, address: Out<Address>) {
        address.set(location)?
    }

    fn MPI_Error_class(code: c_int, class: Out<c_int>) {
        ensure((0..=LAST_CODE).contains(&code), Error::Argument)?;
        class.set(code)?
    }

    fn MPI_Error_string(code: c_int, to: *mut u8, length: Out<c_int>) {
        let text = error::text(handler::latest_of(code));
        // SAFETY: the program gives room for `MPI_MAX_ERROR_STRING`, 128. Each text is shorter.
        unsafe { give_text(text, to, length)? }
    }

    fn MPI_Comm_create_errhandler(function: Handler, new: Out<Handler>) {
        new.set(handler::checked(function)?)?
    }

    fn MPI_Errhandler_free(handler: InOut<Handler>) {
        required(handler)?.set(NULL_HANDLER)
    }

    fn MPI_Comm_set_errhandler(comm: CommHandle, new: Handler) in comm {
        handler::set(comm.get()?, new)?
    }

    fn MPI_Comm_get_errhandler(comm: CommHandle, handler: Out<Handler>) in comm {
        handler.set(comm.get()?.handler.get())?
    }

    fn MPI_Comm_call_errhandler(comm: CommHandle, code: c_int) in comm {
        raise(comm, code, panic_heading!("MPI_Comm_call_errhandler"))
    }
}
