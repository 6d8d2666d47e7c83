//! Starting, ending, time, errors, and what the library says about itself.

use core::ffi::c_int;

use eshmem::__private::{PerCore, SHMEM};
use eshmem::message::raw::{Allocator, use_c_memory};
use eshmem::timer::wall_nanoseconds;
use eshmem_contract::probe;

use crate::algorithm::{context, operation};
use crate::base::argument::{InOut, Out, give_text, required};
use crate::base::error::{self, Error, LAST_CODE, Result, ensure};
use crate::base::memory::{allocate, free, malloc};
use crate::base::state::{STATE, State, is_running};
use crate::base::{ANY_SOURCE, Address, PROC_NULL};
use crate::object::comm::{self, CommHandle, Handler};
use crate::object::handler::raise;

const NULL_HANDLER: Handler = 0;

static THREAD_LEVEL: PerCore<c_int> = PerCore::new(0);

/// By key from 1: `MPI_TAG_UB`, `MPI_HOST`, `MPI_IO`, `MPI_WTIME_IS_GLOBAL`, `MPI_LASTUSEDCODE`.
static ATTRIBUTES: [c_int; 5] = [c_int::MAX, PROC_NULL, ANY_SOURCE, 0, LAST_CODE];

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
        ensure(is_running(), Error::Other)?;
        probe::MpiFinalize();
        operation::finish_detached_sends();
        context::last_barrier();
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

    fn MPI_Comm_get_attr(
        comm: CommHandle, key: c_int, value: Out<*const c_int>, flag: Out<c_int>
    ) in comm {
        comm.get()?;
        let attribute = ATTRIBUTES.get((key as usize).wrapping_sub(1));
        flag.set(attribute.is_some().into())?;
        if let Some(attribute) = attribute {
            value.set(attribute)?;
        }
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
        // SAFETY: the program gives room for `MPI_MAX_ERROR_STRING`, 128. Each text is shorter.
        unsafe { give_text(error::text(code).as_bytes(), to, length)? }
    }

    fn MPI_Comm_create_errhandler(function: Handler, handler: Out<Handler>) {
        ensure(function != NULL_HANDLER, Error::Argument)?;
        handler.set(function)?
    }

    fn MPI_Errhandler_free(handler: InOut<Handler>) {
        required(handler)?.set(NULL_HANDLER)
    }

    fn MPI_Comm_set_errhandler(comm: CommHandle, handler: Handler) in comm {
        let comm = comm.get()?;
        ensure(handler != NULL_HANDLER, Error::Argument)?;
        comm.handler.set(handler)
    }

    fn MPI_Comm_get_errhandler(comm: CommHandle, handler: Out<Handler>) in comm {
        handler.set(comm.get()?.handler.get())?
    }

    fn MPI_Comm_call_errhandler(comm: CommHandle, code: c_int) in comm {
        raise(comm, code, c"MPI_Comm_call_errhandler")
    }
}
