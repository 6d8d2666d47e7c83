//! The functions of `mpi.h`, over `eshmem::message`.
//!
//! All of it is optimised together with the program, so a constant handle costs nothing to decode
//! and a function that is not called costs nothing at all.
//!
//! The safety contract of every function here is that of its routine in the MPI standard: handles
//! are live or null, and pointers lead to as much as the counts say.

#![no_std]
#![allow(unsafe_op_in_unsafe_fn, non_snake_case)]
#![allow(clippy::missing_safety_doc, clippy::too_many_arguments)]

/// Exports functions whose bodies may use `?`. An error goes to the handler of the communicator
/// that follows `in`, or else to the world's.
macro_rules! functions {
    ($($(#[$attribute:meta])* fn $name:ident($($parameters:tt)*) $(in $comm:ident)? $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        #[allow(unused_attributes, unreachable_code)]
        unsafe extern "C" fn $name($($parameters)*) -> core::ffi::c_int {
            let outcome = $crate::attempt(#[inline(always)] || {
                $body;
                Ok(())
            });
            let Err(error) = outcome else { return 0 };
            let comm = [$($comm,)? $crate::comm::Handle::NULL][0];
            $crate::error::raise(comm, error, concat!(stringify!($name), "\0").as_ptr())
        }
    )*};
}

mod cartesian;
mod collective;
mod comm;
mod completion;
mod datatype;
mod environment;
mod error;
mod group;
mod operation;
mod operator;
mod point_to_point;
mod reduce;

use core::ffi::{CStr, c_char, c_int};
use core::ptr::with_exposed_provenance_mut;

use eshmem::__private::module_role;

use error::{Error, Result, ensure};

module_role!(Internal);

const UNDEFINED: c_int = -32766;
const ANY_SOURCE: c_int = -1;
const ANY_TAG: c_int = -1;
const PROC_NULL: c_int = -2;
const IN_PLACE: usize = usize::MAX;
/// `MPI_MAX_OBJECT_NAME`.
const MOST_NAME_BYTES: usize = 64;

unsafe extern "C" {
    fn malloc(bytes: usize) -> usize;
    fn free(block: usize);
}

#[inline(always)]
fn attempt(body: impl FnOnce() -> Result) -> Result {
    body()
}

/// A block from `malloc`.
#[inline(never)]
unsafe fn allocate<T>(bytes: usize) -> Result<*mut T> {
    let block = malloc(bytes);
    ensure(block != 0, Error::NoMemory).map(|()| with_exposed_provenance_mut(block))
}

unsafe fn release<T>(block: *const T) {
    free(block.expose_provenance());
}

/// A block that is freed when it is dropped, or 0.
struct Scratch(usize);

impl Scratch {
    const NONE: Self = Self(0);

    unsafe fn new(bytes: usize) -> Result<Self> {
        Ok(Self(allocate::<u8>(bytes)?.expose_provenance()))
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        if self.0 != 0 {
            // SAFETY: it came from `malloc`.
            unsafe { free(self.0) }
        }
    }
}

/// Gives the program a result.
#[inline(always)]
unsafe fn give<T>(place: *mut T, value: T) -> Result {
    ensure(!place.is_null(), Error::Argument).map(|()| place.write(value))
}

/// What the program has at `place`, to read and change.
#[inline(always)]
unsafe fn variable<'a, T>(place: *mut T) -> Result<&'a mut T> {
    place.as_mut().ok_or(Error::Argument)
}

#[inline(always)]
fn counted(count: c_int) -> Result<usize> {
    usize::try_from(count).or(Err(Error::Count))
}

/// One of the program's arrays, which may be null if it is empty.
#[inline]
unsafe fn array<'a, T>(first: *const T, count: c_int) -> Result<&'a [T]> {
    match counted(count)? {
        0 => Ok(&[]),
        count => Ok(core::slice::from_raw_parts(
            first.as_ref().and(Some(first)).ok_or(Error::Argument)?,
            count,
        )),
    }
}

/// Gives the program a text and its length.
#[inline(never)]
unsafe fn give_text(text: &[u8], to: *mut u8, length: *mut c_int) -> Result {
    give(length, text.len() as c_int)?;
    ensure(!to.is_null(), Error::Argument)?;
    to.copy_from_nonoverlapping(text.as_ptr(), text.len());
    give(to.add(text.len()), 0)
}

/// The name that the program has given an object.
#[derive(Clone, Copy)]
struct Name(*mut u8);

impl Name {
    const NONE: Self = Self(core::ptr::null_mut());

    unsafe fn set(&mut self, name: *const c_char) -> Result {
        ensure(!name.is_null(), Error::Argument)?;
        let name = CStr::from_ptr(name).to_bytes();
        let (name, copy) =
            (name.get(..MOST_NAME_BYTES - 1).unwrap_or(name), allocate::<u8>(MOST_NAME_BYTES)?);
        release(self.0);
        self.0 = copy;
        give_text(name.trim_ascii_end(), copy, &mut 0)
    }

    unsafe fn or(self, default: &[u8]) -> &[u8] {
        if self.0.is_null() { default } else { CStr::from_ptr(self.0.cast()).to_bytes() }
    }
}
