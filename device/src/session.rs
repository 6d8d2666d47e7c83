//! Non-blocking transfers, which the DMA engines carry out while the core computes.

use core::marker::PhantomData;

use bytemuck::Pod;
use eshmem_contract::memory::SRAM_SIZE;

use crate::access::{address_of, ordering_point};
use crate::buffer::check_lengths;
use crate::chip::copy::copy;
use crate::chip::dma::{Channel, Direction};
use crate::delivery::{self, Route};
use crate::per_core::PerCore;
use crate::shmem::SHMEM;
use crate::{Atomic, Destination, Element, Number, Pe, Shmem, Signal, SignalOp, Sym};

/// Below these sizes in bytes, the core is done sooner than it could start and await a channel.
const LEAST_DMA_PUT: usize = 256;
const LEAST_DMA_GET: usize = 48;

static ANY_STARTED: PerCore<bool> = PerCore::new(false);
/// For each channel, the PE that its writes may not have reached yet.
static UNCONFIRMED: [PerCore<Option<Route>>; 2] = [const { PerCore::new(None) }; 2];

/// A stretch of code in which transfers go on in the background. It comes from
/// [`Shmem::session`], and keeps every buffer borrowed until all of them are complete.
///
/// Two transfers run at a time; a third waits for a channel. They are not ordered with one
/// another or with later operations, until a [`fence`](Shmem::fence) or a
/// [`quiet`](Shmem::quiet).
pub struct Session<'buffers>(PhantomData<*mut &'buffers ()>);

impl Shmem {
    /// Runs `body`, and then waits, as [`quiet`](Self::quiet) does, for all that it started.
    #[inline]
    pub fn session<'buffers, R>(self, body: impl FnOnce(&Session<'buffers>) -> R) -> R {
        let result = body(&Session(PhantomData));
        delivery::quiet();
        result
    }
}

/// A session that the next `quiet` ends.
///
/// # Safety
/// Every buffer stays fit for its transfer until then.
#[inline(always)]
pub unsafe fn unscoped_session<'buffers>() -> &'buffers Session<'buffers> {
    &Session(PhantomData)
}

impl<'buffers> Session<'buffers> {
    /// Starts a [`Shmem::put`] (`shmem_put_nbi`).
    #[inline]
    #[track_caller]
    pub fn put<T: Pod>(
        &self,
        destination: &'buffers [Sym<T>],
        source: &'buffers [impl Element<T>],
        pe: Pe,
    ) {
        check_lengths(destination.len(), source.len());
        // SAFETY: both are equally long, and borrowed until the session has waited.
        unsafe { start_put(address_of(destination), address_of(source), size_of_val(source), pe) }
    }

    /// Starts a [`Shmem::get`] (`shmem_get_nbi`).
    #[inline]
    #[track_caller]
    pub fn get<T: Pod>(
        &self,
        destination: impl Destination<T> + 'buffers,
        source: &'buffers [Sym<T>],
        pe: Pe,
    ) {
        let (to, length) = destination.range();
        check_lengths(length, source.len());
        // SAFETY: both are equally long, and borrowed until the session has waited.
        unsafe { start_get(to, address_of(source), size_of_val(source), pe) }
    }

    /// Starts a [`Shmem::put_signal`] (`shmem_put_signal_nbi`).
    ///
    /// The core copies the data itself, since a signal could overtake a DMA transfer.
    #[inline]
    #[track_caller]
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

/// # Safety
/// `to` is symmetric, and both ranges stay fit for the copy until [`finish_transfers`].
pub unsafe fn start_put(to: usize, from: usize, length: usize, pe: Pe) {
    let route = Route::to(pe);
    if length < LEAST_DMA_PUT || pe == Pe::me() || from >= SRAM_SIZE as usize {
        // SAFETY: the caller's promise.
        return unsafe { copy(route.for_put() + to, from, length) };
    }
    // Nothing says that a DMA write stays behind the core's own.
    let base = route.for_get();
    let channel = claim_channel();
    let unconfirmed = &UNCONFIRMED[channel as usize];
    if unconfirmed.get().is_some_and(|earlier| earlier.base() != base) {
        finish(channel);
    }
    unconfirmed.set(Some(route));
    // SAFETY: the channel is idle, and the caller vouches for the ranges.
    unsafe { channel.start(base + to, from, length, Direction::Outward) }
}

/// # Safety
/// `from` is symmetric, and both ranges stay fit for the copy until [`finish_transfers`].
pub unsafe fn start_get(to: usize, from: usize, length: usize, pe: Pe) {
    let from = Route::to(pe).for_get() + from;
    // SAFETY: the channel is idle, and the caller vouches for the ranges.
    unsafe {
        if length < LEAST_DMA_GET || pe == Pe::me() || to >= SRAM_SIZE as usize {
            copy(to, from, length);
        } else {
            claim_channel().start(to, from, length, Direction::Inward);
        }
    }
}

fn claim_channel() -> Channel {
    ANY_STARTED.set(true);
    Channel::next_idle()
}

/// Waits until every DMA transfer has arrived.
#[inline(always)]
pub fn finish_transfers() {
    #[inline(never)]
    fn finish_both() {
        ANY_STARTED.set(false);
        Channel::BOTH.into_iter().for_each(finish);
    }

    if ANY_STARTED.get() {
        finish_both();
    }
}

#[inline(never)]
fn finish(channel: Channel) {
    channel.wait();
    if let Some(route) = UNCONFIRMED[channel as usize].take() {
        // The token has to follow the data through the same channel.
        route.confirm_with(|slot, token| {
            ordering_point();
            // SAFETY: the channel is idle, and is awaited while `token` lives.
            unsafe { channel.start(slot, address_of(&token), 1, Direction::Outward) };
            channel.wait();
        });
    }
}
