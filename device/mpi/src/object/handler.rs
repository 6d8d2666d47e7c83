//! Error handlers.

use core::ffi::c_int;

use eshmem::__private::{PerCore, Piece, fail};

use super::comm::{Comm, CommHandle, ERRORS_ARE_FATAL, Handler};
use crate::base::SUCCESS;
use crate::base::error::{Error, Result, class_of, ensure, print_text};
use crate::base::memory::settle;

pub const NULL_HANDLER: Handler = 0;
const ERRORS_RETURN: Handler = 2;
/// `MPI_ERRORS_ABORT` is the last.
const LAST_PREDEFINED: Handler = 3;

/// Its first argument points to a communicator's handle or a window's.
type HandlerFunction = unsafe extern "C" fn(*mut CommHandle, *mut c_int, ...);

/// Only [`set`] sets it, so other programs leave out all the code that goes on after an error.
static ANY_SET: PerCore<bool> = PerCore::new(false);
/// The number of the last error that was not fatal.
static LATEST: PerCore<c_int> = PerCore::new(0);

pub fn checked(handler: Handler) -> Result<Handler> {
    ensure(handler != NULL_HANDLER, Error::NullHandler).and(Ok(handler))
}

pub fn set(comm: &Comm, handler: Handler) -> Result {
    comm.handler.set(checked(handler)?);
    ANY_SET.set(true);
    settle(comm);
    Ok(())
}

/// The number of the last error if it was of this class, and otherwise the class.
pub fn latest_of(class: c_int) -> c_int {
    if class_of(LATEST.get()) == class { LATEST.get() } else { class }
}

#[cold]
#[inline(never)]
#[unsafe(link_section = ".text.eshmem.panic")]
fn stop(number: c_int, routine: Piece) -> ! {
    routine.print();
    print_text(number);
    fail!("")
}

/// Gives the error with this `number` to the handler of `comm`, or else of the world, and returns
/// its class. `routine` is a `panic_heading!` that says where it arose.
#[cold]
#[inline(never)]
pub fn raise(mut comm: CommHandle, number: c_int, routine: Piece) -> c_int {
    if !ANY_SET.get() {
        // The compiler would merge all calls that it knew never to return, and lose their lines. So it
        // is shown a way back, which takes no instruction.
        // SAFETY: the assembly is empty.
        unsafe { core::arch::asm!("/* {} */", label { return SUCCESS }, options(nomem, nostack)) };
        stop(number, routine)
    }
    if comm == CommHandle::NULL {
        comm = CommHandle::world();
    }
    LATEST.set(number);
    let mut code = class_of(number);
    match comm.get().map_or(ERRORS_ARE_FATAL, |comm| comm.handler.get()) {
        ERRORS_RETURN => {}
        ..=LAST_PREDEFINED => stop(number, routine),
        // SAFETY: any other handler is a function that the program made a handler of.
        function => unsafe {
            core::mem::transmute::<Handler, HandlerFunction>(function)(&mut comm, &mut code);
        },
    }
    code
}
