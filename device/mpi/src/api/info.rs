//! Info objects.

use core::ffi::{c_char, c_int};

use crate::base::argument::{InOut, Out, counted, give_text, required};
use crate::base::error::Error;
use crate::object::comm::CommHandle;
use crate::object::info::{self, Info};

functions! {
    fn MPI_Info_create(new: Out<Info>) {
        new.set(Info::new()?)?
    }

    fn MPI_Info_dup(old: Info, new: Out<Info>) {
        new.set(old.duplicate()?)?
    }

    fn MPI_Info_free(variable: InOut<Info>) {
        let variable = required(variable)?;
        // SAFETY: the program's handle is cleared next.
        unsafe { variable.get().free()? };
        variable.set(Info::NULL)
    }

    fn MPI_Info_set(object: Info, key: *const c_char, value: *const c_char) {
        // SAFETY: the program passes C strings, and has only copies of the old entry.
        unsafe { object.set(info::key(key)?, info::value(value)?)? }
    }

    fn MPI_Info_delete(object: Info, key: *const c_char) {
        // SAFETY: the program passes a C string, and has only copies of the entry.
        unsafe { object.delete(info::key(key)?)? }
    }

    fn MPI_Info_get(object: Info, key: *const c_char, most: c_int, to: *mut u8, flag: Out<c_int>) {
        // SAFETY: the program passes a C string.
        let (value, most) = (object.get(unsafe { info::key(key)? })?, counted(most)?);
        flag.set(value.is_some().into())?;
        if let Some(value) = value {
            // SAFETY: the program gives room for `most` bytes and a 0, and the value is cut to that.
            unsafe { give_text(value.get(..most).unwrap_or(value), to, Out::to(&mut 0))? }
        }
    }

    fn MPI_Info_get_valuelen(
        object: Info, key: *const c_char, length: Out<c_int>, flag: Out<c_int>
    ) {
        // SAFETY: the program passes a C string.
        let value = object.get(unsafe { info::key(key)? })?;
        flag.set(value.is_some().into())?;
        if let Some(value) = value {
            length.set(value.len() as c_int)?
        }
    }

    fn MPI_Info_get_nkeys(object: Info, count: Out<c_int>) {
        count.set(object.entries()?.count() as c_int)?
    }

    fn MPI_Info_get_nthkey(object: Info, index: c_int, to: *mut u8) {
        let entry = object.entries()?.nth(index as usize).ok_or(Error::NoSuchKey)?;
        // SAFETY: the program gives room for `MPI_MAX_INFO_KEY` and a 0, and no key is longer.
        unsafe { give_text(entry.key(), to, Out::to(&mut 0))? }
    }

    // A communicator uses no hints, so it keeps none.
    fn MPI_Comm_set_info(comm: CommHandle, _hints: Info) in comm {
        comm.get()?
    }

    fn MPI_Comm_get_info(comm: CommHandle, hints: Out<Info>) in comm {
        comm.get()?;
        hints.set(Info::new()?)?
    }
}
