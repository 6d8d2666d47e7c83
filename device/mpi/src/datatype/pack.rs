//! Packing. Packed data is the bytes of a message and nothing else.

use core::ffi::c_int;

use eshmem::message::raw::Buffer;

use super::Datatype;
use crate::comm::Handle;
use crate::error::{Error, Result, ensure};
use crate::{counted, give, variable};

/// The next `bytes` of a packed buffer of `size`, which `position` then passes.
unsafe fn next(address: usize, size: c_int, position: *mut c_int, bytes: usize) -> Result<Buffer> {
    let position = variable(position)?;
    let start = counted(*position).or(Err(Error::Argument))?;
    ensure(start + bytes <= counted(size)?, Error::Truncate)?;
    ensure(address != 0 || bytes == 0, Error::Buffer)?;
    *position += bytes as c_int;
    Ok(Buffer::dense(address + start, bytes))
}

functions! {
    fn MPI_Pack(from: usize, count: c_int, datatype: Datatype, to: usize, size: c_int, position: *mut c_int, comm: Handle) in comm {
        comm.get()?;
        let data = datatype.buffer(from, count)?;
        next(to, size, position, data.bytes)?.fill_from(data)
    }

    fn MPI_Unpack(from: usize, size: c_int, position: *mut c_int, to: usize, count: c_int, datatype: Datatype, comm: Handle) in comm {
        comm.get()?;
        let buffer = datatype.buffer(to, count)?;
        buffer.fill_from(next(from, size, position, buffer.bytes)?)
    }

    fn MPI_Pack_size(count: c_int, datatype: Datatype, comm: Handle, size: *mut c_int) in comm {
        let bytes = counted(count)?.saturating_mul(datatype.facts()?.size);
        give(size, c_int::try_from(bytes).or(Err(Error::Count))?)?
    }
}
