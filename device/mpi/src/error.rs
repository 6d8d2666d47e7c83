//! Error classes and handlers.

use core::ffi::{CStr, c_int};

use eshmem::__private::{explain_by_number, fail, print_to};

use crate::comm::Handle;
use crate::{environment, give, give_text, variable};

pub type Result<T = ()> = core::result::Result<T, Error>;

/// `MPI_Errhandler`: one of these, or else the program's function.
pub type Handler = usize;
pub const ERRORS_ARE_FATAL: Handler = 1;
const ERRORS_RETURN: Handler = 2;
/// `MPI_ERRORS_ABORT` is the last.
const LAST_PREDEFINED: Handler = 3;
/// `MPI_ERR_LASTCODE`.
pub const LAST_CODE: c_int = 63;

macro_rules! errors {
    ($($name:ident = $number:literal, $text:tt;)*) => {
        /// The classes that this library gives. Each is its own only code.
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(i32)]
        pub enum Error {
            $($name = $number,)*
        }

        fn text(code: c_int) -> &'static str {
            match code {
                0 => "MPI_SUCCESS: no error",
                $($number => $text,)*
                _ => "an error of a class that this library does not raise",
            }
        }

        /// Has the host print the text, which therefore takes up no SRAM.
        #[inline(always)]
        fn print_text(code: c_int) {
            explain_by_number!(code as usize, "an error that the program raised" $($number $text)*)
        }
    };
}

errors! {
    Buffer = 1, "MPI_ERR_BUFFER: the buffer is null, or too little is attached for a buffered send";
    Count = 2, "MPI_ERR_COUNT: a count is negative, or more than memory holds";
    Type = 3, "MPI_ERR_TYPE: the datatype is null, not committed, or spans more than 2 GiB";
    Tag = 4, "MPI_ERR_TAG: a tag must not be negative";
    Comm = 5, "MPI_ERR_COMM: the communicator is null or cannot be used for this";
    Rank = 6, "MPI_ERR_RANK: there is no such rank; the ranks are 0 to the size less one";
    Root = 7, "MPI_ERR_ROOT: the root is not a rank of the communicator";
    Group = 8, "MPI_ERR_GROUP: the group is null or is not part of the communicator";
    Operator = 9, "MPI_ERR_OP: the operator is null or does not apply to the datatype";
    Topology = 10, "MPI_ERR_TOPOLOGY: the communicator is not Cartesian, or is too small for the grid";
    Dimensions = 11, "MPI_ERR_DIMS: these dimensions are not possible";
    Argument = 12, "MPI_ERR_ARG: an argument is null or out of range";
    Truncate = 14, "MPI_ERR_TRUNCATE: the data is longer than the buffer that receives it";
    Other = 15, "MPI_ERR_OTHER: call MPI_Init once, before all else, and MPI_Finalize last";
    InStatus = 17, "MPI_ERR_IN_STATUS: a message is longer than its buffer; its status says which";
    Request = 19, "MPI_ERR_REQUEST: the request is null or in the wrong state";
    NoMemory = 34, "MPI_ERR_NO_MEM: there is no memory left; free some requests or datatypes";
}

#[inline(always)]
pub fn ensure(condition: bool, error: Error) -> Result {
    if condition { Ok(()) } else { Err(error) }
}

/// Gives an error in the function `name` to the handler of `comm`, and returns its code.
#[inline(always)]
pub unsafe fn raise(comm: Handle, error: Error, name: *const u8) -> c_int {
    call_handler(comm, error as c_int, name)
}

#[cold]
#[inline(never)]
unsafe fn call_handler(mut comm: Handle, mut code: c_int, name: *const u8) -> c_int {
    if comm == Handle::NULL {
        comm = Handle::world();
    }
    match if environment::is_running() { (*comm.0).handler } else { ERRORS_ARE_FATAL } {
        ERRORS_RETURN => {}
        ..=LAST_PREDEFINED => {
            print_to!(Panic "" "{}: ", str::from_utf8_unchecked(CStr::from_ptr(name.cast()).to_bytes()));
            print_text(code);
            fail!("")
        }
        function => {
            type Function = unsafe extern "C" fn(*mut Handle, *mut c_int, ...);
            core::mem::transmute::<Handler, Function>(function)(&mut comm, &mut code);
        }
    }
    code
}

functions! {
    fn MPI_Error_class(code: c_int, class: *mut c_int) {
        ensure((0..=LAST_CODE).contains(&code), Error::Argument)?;
        give(class, code)?
    }

    fn MPI_Error_string(code: c_int, to: *mut u8, length: *mut c_int) {
        give_text(text(code).as_bytes(), to, length)?
    }

    fn MPI_Comm_create_errhandler(function: Handler, handler: *mut Handler) {
        ensure(function != 0, Error::Argument)?;
        give(handler, function)?
    }

    fn MPI_Errhandler_free(handler: *mut Handler) {
        *variable(handler)? = 0
    }

    fn MPI_Comm_set_errhandler(comm: Handle, handler: Handler) in comm {
        comm.get()?;
        ensure(handler != 0, Error::Argument)?;
        (*comm.0).handler = handler
    }

    fn MPI_Comm_get_errhandler(comm: Handle, handler: *mut Handler) in comm {
        give(handler, comm.get()?.handler)?
    }

    fn MPI_Comm_call_errhandler(comm: Handle, code: c_int) in comm {
        call_handler(comm, code, c"MPI_Comm_call_errhandler".as_ptr().cast())
    }
}
