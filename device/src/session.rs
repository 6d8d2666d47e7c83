//! Non-blocking transfers, which the DMA engines carry out while the core computes.

use core::marker::PhantomData;

use bytemuck::Pod;
use eshmem_contract::memory::SRAM_SIZE;

use crate::access::address_of;
use crate::buffer::check_lengths;
use crate::chip::copy::copy;
use crate::chip::dma::{Borrowed, Channel, Direction};
use crate::delivery::{self, Route};
use crate::per_core::PerCore;
use crate::shmem::SHMEM;
use crate::transfer::{get_or_borrow, put_bytes};
use crate::{Atomic, Destination, Element, Number, Pe, Shmem, Signal, SignalOp, Sym};

/// Below this size in bytes, the core is done sooner than it could start and await a channel.
const LEAST_DMA_PUT: usize = 320;

static ANY_PUT: PerCore<bool> = PerCore::new(false);
/// The get that is under way.
static GET: PerCore<Option<Borrowed>> = PerCore::new(None);
/// For each channel, the PE that its writes may not have reached yet.
static UNCONFIRMED: [PerCore<Option<Route>>; 2] = [const { PerCore::new(None) }; 2];

/// A stretch of code in which transfers go on in the background. It comes from
/// [`Shmem::session`], and keeps every buffer borrowed until all of them are complete.
///
/// Two puts and one get run at a time; a further one waits for its turn. They are not ordered
/// with one another or with later operations, until a [`fence`](Shmem::fence) or a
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
    #[role(NonBlocking)]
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
        unsafe { start_get::<false>(to, address_of(source), size_of_val(source), pe) }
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

/// [`Session::get`] by addresses, which may be anything if `length` is 0.
///
/// # Safety
/// `from` is symmetric, and both ranges stay fit for the copy until the next `quiet`.
#[inline(always)]
#[role(NonBlocking)]
pub unsafe fn start_get<const MAY_BE_DRAM: bool>(to: usize, from: usize, length: usize, pe: Pe) {
    // SAFETY: the caller's promise, and `quiet` finishes the channel.
    unsafe { get_or_borrow::<MAY_BE_DRAM>(to, from, length, pe, |get| GET.set(Some(get))) }
}

/// [`Session::put`] by addresses, which may be anything if `length` is 0.
///
/// # Safety
/// `to` is symmetric, and both ranges stay fit for the copy until the next `quiet`.
#[inline(always)]
#[role(NonBlocking)]
pub unsafe fn start_put(to: usize, from: usize, length: usize, pe: Pe) {
    // SAFETY: the caller's promise.
    unsafe {
        if length < LEAST_DMA_PUT {
            put_bytes(to, from, length, pe);
        } else {
            core::hint::cold_path();
            start_large_put(to, from, length, Route::to(pe));
        }
    }
}

/// # Safety
/// As for [`start_put`].
#[inline(never)]
unsafe fn start_large_put(to: usize, from: usize, length: usize, route: Route) {
    if route.base() == 0 || from >= SRAM_SIZE as usize {
        core::hint::cold_path();
        // SAFETY: the caller's promise.
        return unsafe { copy(route.for_put() + to, from, length) };
    }
    // Nothing says that a DMA write stays behind the core's own.
    let to = route.for_get() + to;
    let channel = Channel::next_idle();
    let unconfirmed = &UNCONFIRMED[channel as usize];
    if unconfirmed.get() != Some(route) {
        core::hint::cold_path();
        ANY_PUT.set(true);
        confirm(channel, unconfirmed.replace(Some(route)));
    }
    // SAFETY: the channel is idle, and the caller vouches for the ranges.
    unsafe { channel.start(to, from, length, Direction::Outward) }
}

/// Whether a channel has sent a put that may not have arrived.
#[inline(always)]
pub fn is_putting() -> bool {
    ANY_PUT.get()
}

/// Waits until every DMA transfer has arrived.
#[inline(always)]
#[role(Internal)]
pub fn finish_transfers() {
    #[inline(never)]
    fn finish_puts() {
        ANY_PUT.set(false);
        confirm(Channel::Zero, UNCONFIRMED[0].take());
        confirm(Channel::One, UNCONFIRMED[1].take());
        Channel::One.wait();
    }

    if ANY_PUT.get() {
        core::hint::cold_path();
        finish_puts();
    }
    finish_get();
}

/// Waits until the get that is under way, if any, has arrived.
#[inline(always)]
#[role(Internal)]
pub fn finish_get() {
    #[inline(never)]
    fn finish(get: Borrowed) {
        GET.set(None);
        get.finish();
    }

    if let Some(get) = GET.get() {
        core::hint::cold_path();
        finish(get);
    }
}

/// Waits until what `channel` has sent has arrived. The token follows it through the channel.
#[inline(never)]
#[role(Internal)]
fn confirm(channel: Channel, route: Option<Route>) {
    let Some(route) = route else { return };
    channel.drain();
    route.confirm_with(|slot, token| {
        // SAFETY: the channel is this core's and idle, and is awaited while `token` lives.
        unsafe { channel.start(slot, address_of(&token), 1, Direction::Outward) };
        channel.drain();
    });
}
