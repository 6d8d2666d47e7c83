//! Non-blocking transfers, which go on while the PE computes.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::atomic::Atomic;
use super::buffer::{Destination, Element, check_lengths};
use super::shmem::{SHMEM, Shmem};
use super::signal::{Signal, SignalOp};
use super::symmetric::Sym;
use crate::chip::address::address_of;
use crate::transport::number::Number;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

/// A stretch of code in which transfers go on in the background. It comes from
/// [`Shmem::session`], and keeps every buffer borrowed until all of them are complete.
///
/// One get runs at a time, and two of the others: puts, reads of DRAM, and at most one write to it.
/// A further one waits for its turn. They are not ordered with one another or with later
/// operations, until a [`fence`](Shmem::fence) or a [`quiet`](Shmem::quiet).
pub struct Session<'buffers>(PhantomData<*mut &'buffers ()>);

impl Shmem {
    /// Runs `body`, and then waits, as [`quiet`](Self::quiet) does, for all that it started.
    #[inline]
    pub fn session<'buffers, R>(self, body: impl FnOnce(&Session<'buffers>) -> R) -> R {
        let result = body(&Session(PhantomData));
        Backend::quiet();
        result
    }
}

/// A session that the next `quiet` ends.
///
/// # Safety
/// Every buffer stays borrowed until then.
#[inline(always)]
pub unsafe fn unscoped_session<'buffers>() -> &'buffers Session<'buffers> {
    &Session(PhantomData)
}

impl<'buffers> Session<'buffers> {
    /// Starts a [`Shmem::put`] (`shmem_put_nbi`).
    #[inline]
    #[track_caller]
    #[role(NonBlocking)]
    pub fn put<T: Pod>(
        &self,
        destination: &'buffers [Sym<T>],
        source: &'buffers [impl Element<T>],
        pe: Pe,
    ) {
        check_lengths(destination.len(), source.len());
        // SAFETY: both are equally long, and borrowed until the session has waited.
        unsafe {
            Backend::start_put(address_of(destination), address_of(source), size_of_val(source), pe)
        }
    }

    /// Starts a [`Shmem::get`] (`shmem_get_nbi`).
    #[inline]
    #[track_caller]
    #[role(NonBlocking)]
    pub fn get<T: Pod>(
        &self,
        destination: impl Destination<T> + 'buffers,
        source: &'buffers [Sym<T>],
        pe: Pe,
    ) {
        let (to, length) = destination.range();
        check_lengths(length, source.len());
        // SAFETY: both are equally long, and borrowed until the session has waited.
        unsafe { Backend::start_get::<false>(to, address_of(source), size_of_val(source), pe) }
    }

    /// Starts a [`Shmem::put_signal`] (`shmem_put_signal_nbi`).
    ///
    /// The core copies the data itself, since a signal could overtake a DMA transfer.
    #[inline]
    #[track_caller]
    #[role(NonBlocking)]
    pub fn put_signal<T: Pod>(
        &self,
        destination: &'buffers [Sym<T>],
        source: &'buffers [impl Element<T>],
        signal: &'buffers Signal,
        update: SignalOp,
        pe: Pe,
    ) {
        SHMEM.put_signal(destination, source, signal, update, pe);
    }

    /// The non-blocking form of `atomic` (`shmem_atomic_*_nbi`).
    ///
    /// Its operations return the fetched value at once, but do not wait for their update to
    /// arrive. That saves one round trip in three.
    #[inline(always)]
    pub fn atomic<'a, T: Number>(&'a self, atomic: &'a Atomic<T>) -> &'a Atomic<T, false> {
        atomic.non_blocking()
    }
}
