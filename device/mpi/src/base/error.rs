//! Error classes.

use core::ffi::c_int;

use eshmem::__private::explain_by_number;

pub type Result<T = ()> = core::result::Result<T, Error>;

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

        pub fn text(code: c_int) -> &'static str {
            match code {
                0 => "MPI_SUCCESS: no error",
                $($number => $text,)*
                _ => "an error of a class that this library does not raise",
            }
        }

        /// Has the host print the text, which therefore takes up no SRAM.
        #[inline(always)]
        pub fn print_text(code: c_int) {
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
