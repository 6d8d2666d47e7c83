//! The calls that wait or test.

use super::buffer::Buffer;
use super::collective::advance_all;
use super::engine;
use super::request::{Envelope, Mode, Request};
use crate::transport::pe::Pe;

/// Advances all messages and collectives.
pub fn progress() {
    engine::advance();
    advance_all();
}

pub use progress as await_progress;

/// Waits until `request` is complete.
pub fn wait(request: &Request) {
    while !request.is_complete() {
        progress();
    }
}

/// The envelope and the length of a message that a receive of `wanted` would take.
pub fn probe(wanted: Envelope, _waits: bool) -> Option<(Envelope, usize)> {
    progress();
    engine::find(wanted)
}

/// Sends, and waits until that is complete.
///
/// # Safety
/// `data` may be read.
pub unsafe fn send(envelope: Envelope, data: Buffer, to: Pe, mode: Mode) {
    let request = Request::new();
    request.prepare(envelope, data, to);
    // SAFETY: the request is awaited before it or the data goes.
    unsafe { request.start_send(mode) };
    wait(&request);
}

/// Waits for a message, and gives its envelope and its whole length.
///
/// # Safety
/// `buffer` may be written.
pub unsafe fn receive(wanted: Envelope, buffer: Buffer, likely: Pe) -> (Envelope, usize) {
    let request = Request::new();
    request.prepare(wanted, buffer, likely);
    // SAFETY: the request is awaited before it or the buffer goes.
    unsafe { request.start_receive() };
    wait(&request);
    (request.envelope.get(), request.length.get())
}
