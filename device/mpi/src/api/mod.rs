//! The exported functions, one file for each chapter of the standard.

use core::ffi::c_int;

use eshmem::__private::Piece;

use crate::base::error::Result;
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;
use crate::object::handler::raise;

/// Exports functions whose bodies may use `?`. An error goes to the handler of the communicator
/// or window that follows `in`, or else to the world's. A body may `return Ok(code)` with the code of an
/// error that has been raised already.
macro_rules! functions {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($($parameters:tt)*) $(in $comm:ident)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        #[allow(unused_attributes, unreachable_code, clippy::useless_conversion)]
        unsafe extern "C" fn $name($($parameters)*) -> core::ffi::c_int {
            let name = eshmem::__private::panic_heading!($name);
            $crate::api::call(name, comm_or_null!($($comm)?), #[inline(always)] || {
                $body;
                Ok($crate::base::SUCCESS)
            })
        }
    )*};
}

macro_rules! comm_or_null {
    () => {
        $crate::object::comm::CommHandle::NULL
    };
    ($comm:ident) => {
        $comm.into()
    };
}

mod attribute;
mod blocks;
mod cartesian;
mod collective;
mod comm;
mod completion;
mod datatype;
mod environment;
mod group;
mod info;
mod kept;
mod matched;
mod neighbours;
mod non_blocking;
mod one_sided;
mod pack;
mod point_to_point;
mod reduce;
mod request;
mod window;

#[inline(always)]
fn call(routine: Piece, comm: CommHandle, body: impl FnOnce() -> Result<c_int>) -> c_int {
    match body() {
        Ok(code) => code,
        Err(error) => raise(comm, error as c_int, routine),
    }
}

/// A datatype has no handler of its own.
impl From<Datatype> for CommHandle {
    #[inline(always)]
    fn from(_: Datatype) -> Self {
        Self::NULL
    }
}
