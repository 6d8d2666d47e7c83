//! Progress. Nothing happens in the background: all advances whenever the program tests or waits.

use super::allocator::settle;
use super::buffer::Buffer;
use super::collective;
use super::engine::{cancel, deliver, exchange_packets, handle, has_work, is_direct, post};
use super::gate::Matching;
use super::held::{self, Entry};
use super::link::{self, FRESH};
use super::request::{Envelope, Request, step};
use crate::chip::access::{self, ordering_point};
use crate::chip::address::{LocalAddress, address_of};
use crate::transport::pe::Pe;

/// How many times a PE looks for work before it takes in a message that blocks its sender. That
/// is some 20,000 cycles, which a program that does not rely on buffering seldom waits in vain.
const PATIENCE: usize = 400;

/// Does what can be done without waiting.
#[inline]
pub fn progress() {
    exchange_packets();
    collective::advance_all();
}

/// [`progress`], for a loop that waits for something else. With nothing to do it writes nothing.
#[inline(always)]
pub fn progress_if_any() {
    if has_work() {
        progress();
    }
}

/// [`await_word`], for one that is not likely to come soon.
///
/// # Safety
/// An atomic word lies at `address`.
#[cold]
#[inline(never)]
#[role(Wait)]
pub unsafe fn await_late_word(address: LocalAddress, least: usize) -> usize {
    let mut patience = PATIENCE;
    loop {
        // SAFETY: an atomic word lies there.
        let word: usize = unsafe { access::load(address) };
        if word >= least {
            return word;
        }
        if has_work() || (patience == 0 && held::has_blocking_offer() && rescue()) {
            progress();
            patience = PATIENCE;
        }
        patience = patience.saturating_sub(1);
    }
}

/// Waits until another PE has made the word at `address` at least `least`, and returns it.
///
/// # Safety
/// An atomic word lies there.
#[inline(always)]
#[role(Wait)]
pub unsafe fn await_word(address: LocalAddress, least: usize) -> usize {
    /// PEs in step wait for fewer looks than this, and see the word sooner if they look at no more.
    const QUICK_LOOKS: usize = 24;

    let mut looks = QUICK_LOOKS;
    let word = loop {
        // SAFETY: an atomic word lies there.
        match unsafe { access::load::<usize>(address) } {
            word if word >= least => break word,
            // SAFETY: an atomic word lies there.
            _ if looks == 0 => break unsafe { await_late_word(address, least) },
            _ => looks -= 1,
        }
    };
    ordering_point();
    word
}

#[inline(never)]
fn work_comes_within(mut looks: usize) -> bool {
    while looks != 0 && !has_work() {
        looks -= 1;
    }
    looks != 0
}

#[inline(always)]
#[role(Wait)]
fn await_work() {
    if is_direct() { while !link::has_packet_on_small_mesh() {} } else { while !has_work() {} }
}

/// Takes in a message whose sender is blocked on it, and tells whether there was one. Programs
/// that count on a send being buffered would otherwise deadlock.
#[cold]
#[inline(never)]
fn rescue() -> bool {
    if work_comes_within(PATIENCE) {
        return false;
    }
    // A long message may have to go through DRAM, so first wait about as long as that would take.
    let entry =
        held::find_blocking_offer().filter(|entry| !work_comes_within(entry.arrival().length / 4));
    let matching = Matching::begin();
    let Some(record) = entry.and_then(Entry::make_room) else { return false };
    drop(matching);
    let arrival = record.arrival.get();
    let request = Request::with(arrival.envelope, record.data(), arrival.sender);
    // SAFETY: the request is awaited, and no receive can start and take the record meanwhile.
    unsafe { deliver(&request, &arrival) };
    while !request.is_complete() {
        exchange_when_due();
    }
    record.note_whole();
    settle(address_of(record));
    true
}

/// Waits until some request may have become complete.
#[inline(never)]
#[role(Wait)]
pub fn await_progress() {
    if !(held::has_blocking_offer() && rescue()) {
        exchange_when_due();
    }
    collective::advance_all();
}

#[inline(always)]
#[role(Wait)]
fn exchange_when_due() {
    while !has_work() {}
    exchange_packets();
}

/// Waits until `request` is complete. A packet from its peer is looked for first.
#[inline(never)]
#[role(Wait)]
pub fn wait(request: &Request) {
    while !request.is_complete() {
        if !(held::has_blocking_offer() && rescue()) {
            let peer = request.peer.get();
            await_work();
            match link::kind_from(peer) {
                // SAFETY: its flag is fresh, so the packet has come, and `kind` is its kind.
                kind @ FRESH.. => unsafe { handle(peer, kind) },
                _ => exchange_packets(),
            }
        }
        collective::advance_all();
    }
}

/// The envelope and length of the message that a receive of `wanted` would get.
#[inline(never)]
pub fn probe(wanted: Envelope, may_wait: bool) -> Option<(Envelope, usize)> {
    let request = Request::with(wanted, Buffer::EMPTY, Pe::FIRST);
    // SAFETY: it has no buffer, and is complete before it goes.
    unsafe { post(&request, step::PROBING) };
    if may_wait {
        wait(&request)
    } else {
        progress()
    }
    (!cancel(&request)).then(|| (request.envelope.get(), request.length.get()))
}
