//! Error handlers.

use core::ffi::{CStr, c_char, c_int};

use eshmem::__private::{fail, print_to};

use super::comm::{CommHandle, ERRORS_ARE_FATAL, Handler};
use crate::base::error::print_text;

const ERRORS_RETURN: Handler = 2;
/// `MPI_ERRORS_ABORT` is the last.
const LAST_PREDEFINED: Handler = 3;

type HandlerFunction = unsafe extern "C" fn(*mut CommHandle, *mut c_int, ...);

/// Gives the error `code` to the handler of `comm`, or else of the world, and returns the code.
/// `routine` says where it arose.
#[inline(always)]
pub fn raise(comm: CommHandle, code: c_int, routine: &'static CStr) -> c_int {
    // SAFETY: the pointer is that of a `CStr`. Leaving its length behind makes each call shorter.
    unsafe { call_handler(comm, code, routine.as_ptr()) }
}

/// # Safety
/// `routine` is a C string.
#[cold]
#[inline(never)]
unsafe fn call_handler(mut comm: CommHandle, mut code: c_int, routine: *const c_char) -> c_int {
    if comm == CommHandle::NULL {
        comm = CommHandle::world();
    }
    match comm.get().map_or(ERRORS_ARE_FATAL, |comm| comm.handler.get()) {
        ERRORS_RETURN => {}
        ..=LAST_PREDEFINED => {
            // SAFETY: `routine` is a C string, and all of this crate's are ASCII.
            let routine = unsafe { str::from_utf8_unchecked(CStr::from_ptr(routine).to_bytes()) };
            print_to!(Panic "" "{routine}: ");
            print_text(code);
            fail!("")
        }
        // SAFETY: any other handler is a function that `MPI_Comm_create_errhandler` was given.
        function => unsafe {
            core::mem::transmute::<Handler, HandlerFunction>(function)(&mut comm, &mut code);
        },
    }
    code
}
