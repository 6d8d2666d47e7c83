//! Puts: by the core, or by a DMA channel while the core computes.

use super::channel::{IS_PUTTING, give_back_channel_one, next_idle};
use super::confirm::confirm_with_the_rest;
use super::dram_session;
use super::route::Route;
use crate::chip::address::LocalAddress;
use crate::chip::copy::{copy, is_doubleword};
use crate::chip::dma::Channel;
use crate::chip::per_core::PerCore;
use crate::transport::pe::Pe;

/// Below this size in bytes, the core is done sooner than it could start and await a channel.
const LEAST_DMA_PUT: usize = 320;

/// For each channel, the PE that its writes may not have reached yet.
static UNCONFIRMED: [PerCore<Route>; 2] = [const { PerCore::new(Route::NONE) }; 2];

/// # Safety
/// The bytes at `to` are symmetric, and those at `from` may be read.
#[inline(always)]
pub unsafe fn put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
    // SAFETY: `pe` has the symmetric bytes at its base plus `to`, and `from` may be read.
    unsafe { Route::to(pe).put(to, from, length) }
}

/// # Safety
/// The conditions of [`put`] hold until [`finish_puts`].
#[inline(always)]
#[role(NonBlocking)]
pub unsafe fn start_put(to: LocalAddress, from: LocalAddress, length: usize, pe: Pe) {
    let route = Route::to(pe);
    // SAFETY: the bytes at `to` are symmetric, and `from` may be read, until `finish_puts`.
    unsafe {
        // For the shortest put, one test of the length is enough.
        if !is_doubleword(to, from, length) {
            core::hint::cold_path();
            if length >= LEAST_DMA_PUT {
                return start_large_put(to, from, length, route);
            }
        }
        put(to, from, length, pe);
    }
}

/// # Safety
/// As for [`start_put`].
#[inline(never)]
#[optimize(size)]
unsafe fn start_large_put(to: LocalAddress, from: LocalAddress, length: usize, route: Route) {
    let there = route.base() + to;
    if there.as_local() == to || !from.is_in_sram() {
        route.note_put();
        // SAFETY: the PE has the symmetric bytes at `there`, and `from` may be read.
        return unsafe { copy(there, from, length) };
    }
    // Nothing says that a DMA write stays behind the core's own.
    confirm_with_the_rest(route);
    let channel = next_idle();
    if UNCONFIRMED[channel as usize].get() != route {
        IS_PUTTING.set(true);
        redirect(channel, route);
    }
    // SAFETY: `next_idle` gave the channel, `from` is in SRAM, and `finish_puts` waits for it.
    unsafe { channel.send(there, from, length) }
}

/// Waits until every put that a channel has sent has arrived.
#[inline(always)]
#[role(Internal)]
pub fn finish_puts() {
    #[inline(never)]
    #[optimize(size)]
    fn finish() {
        IS_PUTTING.set(false);
        dram_session::finish();
        redirect(Channel::Zero, Route::NONE);
        redirect(Channel::One, Route::NONE);
        give_back_channel_one();
    }

    if IS_PUTTING.get() {
        core::hint::cold_path();
        finish();
    }
}

/// Waits until what `channel` has sent has arrived, and notes where it sends `next`. The token
/// follows the data through the channel.
#[inline(never)]
#[optimize(size)]
#[role(Internal)]
fn redirect(channel: Channel, next: Route) {
    let route = UNCONFIRMED[channel as usize].replace(next);
    if route == Route::NONE {
        return;
    }
    channel.drain();
    route.confirm_with(|slot, token| {
        // SAFETY: the channel is this core's and idle, and the token stays until it has arrived.
        unsafe { channel.send(slot, token, 1) };
        channel.drain();
    });
}
