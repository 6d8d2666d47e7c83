//! Keyvals and attributes.

use core::ffi::c_int;

use eshmem::__private::address_of;

use crate::base::argument::{InOut, Out, required};
use crate::base::error::{LAST_CODE, Result};
use crate::base::{ANY_SOURCE, PROC_NULL, SUCCESS};
use crate::object::attribute::{CopyFunction, DeleteFunction, Keyval, Kind};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;
use crate::object::window::WindowHandle;

/// By key from 1: `MPI_TAG_UB`, `MPI_HOST`, `MPI_IO`, `MPI_WTIME_IS_GLOBAL`, `MPI_LASTUSEDCODE`.
static OF_COMMUNICATORS: [c_int; 5] = [c_int::MAX, PROC_NULL, ANY_SOURCE, 0, LAST_CODE];

#[inline(always)]
fn give(found: Option<usize>, value: Out<usize>, flag: Out<c_int>) -> Result {
    flag.set(found.is_some().into())?;
    found.map_or(Ok(()), |found| value.set(found))
}

/// `MPI_COMM_DUP_FN`, and its kin for types and windows.
#[unsafe(export_name = "__eshmem_mpi_copy_attribute")]
extern "C" fn copy_attribute(
    _object: usize,
    _keyval: Keyval,
    _state: usize,
    value: usize,
    copy: &mut usize,
    is_copied: &mut c_int,
) -> c_int {
    (*copy, *is_copied) = (value, 1);
    SUCCESS
}

macro_rules! attributes {
    ($($kind:ident $handle:ty: $create:ident $free:ident $set:ident $delete:ident;)*) => {$(
        functions! {
            fn $create(
                copy: Option<CopyFunction>, delete: Option<DeleteFunction>, new: Out<Keyval>,
                state: usize
            ) {
                new.set(Keyval::new(Kind::$kind, copy, delete, state)?)?
            }

            fn $free(variable: InOut<Keyval>) {
                let variable = required(variable)?;
                // SAFETY: the program's keyval was a counted reference, and is cleared next.
                unsafe { variable.get().release(Kind::$kind)? };
                variable.set(Keyval::INVALID)
            }

            fn $set(object: $handle, keyval: Keyval, value: usize) in object {
                object.owner()?.set(keyval, value)?
            }

            fn $delete(object: $handle, keyval: Keyval) in object {
                object.owner()?.delete(keyval)?
            }
        }
    )*};
}

attributes! {
    Comm CommHandle:
        MPI_Comm_create_keyval MPI_Comm_free_keyval MPI_Comm_set_attr MPI_Comm_delete_attr;
    Type Datatype:
        MPI_Type_create_keyval MPI_Type_free_keyval MPI_Type_set_attr MPI_Type_delete_attr;
    Window WindowHandle:
        MPI_Win_create_keyval MPI_Win_free_keyval MPI_Win_set_attr MPI_Win_delete_attr;
}

functions! {
    fn MPI_Comm_get_attr(
        comm: CommHandle, keyval: Keyval, value: Out<usize>, flag: Out<c_int>
    ) in comm {
        let predefined = OF_COMMUNICATORS.get(keyval.0.wrapping_sub(1));
        let predefined = predefined.map(|number| address_of(number).get());
        give(comm.owner()?.get(keyval)?.or(predefined), value, flag)?
    }

    fn MPI_Type_get_attr(datatype: Datatype, keyval: Keyval, value: Out<usize>, flag: Out<c_int>) {
        give(datatype.owner()?.get(keyval)?, value, flag)?
    }

    fn MPI_Win_get_attr(
        window: WindowHandle, keyval: Keyval, value: Out<usize>, flag: Out<c_int>
    ) in window {
        let predefined = window.get()?.attribute(keyval);
        give(window.owner()?.get(keyval)?.or(predefined), value, flag)?
    }
}
