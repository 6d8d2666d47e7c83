//! Packing. Packed data is the bytes of a message and nothing else.

use core::ffi::c_int;

use eshmem::message::raw::Buffer;

use crate::base::argument::{InOut, Out, counted, required};
use crate::base::error::{Error, Result, ensure};
use crate::base::{Address, BOTTOM};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;

/// The next `bytes` of a packed buffer of `size`, which `position` then passes.
fn next(address: Address, size: c_int, position: InOut<c_int>, bytes: usize) -> Result<Buffer> {
    let position = required(position)?;
    let start = counted(position.get()).or(Err(Error::Position))?;
    ensure(start + bytes <= counted(size)?, Error::Truncate)?;
    ensure(address != BOTTOM || bytes == 0, Error::Buffer)?;
    position.set((start + bytes) as c_int);
    Ok(Buffer::dense(address + start, bytes))
}

functions! {
    fn MPI_Pack(
        from: Address, count: c_int, datatype: Datatype, to: Address, size: c_int,
        position: InOut<c_int>, comm: CommHandle
    ) in comm {
        comm.get()?;
        let data = datatype.buffer(from, count)?;
        // SAFETY: the program lends the items, and `size` bytes at `to`, inside which `next` stays.
        unsafe { next(to, size, position, data.bytes)?.fill_from(&data) }
    }

    fn MPI_Unpack(
        from: Address, size: c_int, position: InOut<c_int>, to: Address, count: c_int,
        datatype: Datatype, comm: CommHandle
    ) in comm {
        comm.get()?;
        let buffer = datatype.buffer(to, count)?;
        // SAFETY: the program lends the items, and `size` bytes at `from`, inside which `next`
        // stays.
        unsafe { buffer.fill_from(&next(from, size, position, buffer.bytes)?) }
    }

    fn MPI_Pack_size(count: c_int, datatype: Datatype, comm: CommHandle, size: Out<c_int>) in comm {
        let bytes = counted(count)?.saturating_mul(datatype.properties()?.size);
        size.set(c_int::try_from(bytes).or(Err(Error::Count))?)?
    }
}
