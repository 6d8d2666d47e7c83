//! Matches messages, which the library carries.
//!
//! Making a communicator needs no communication here and does in MPI, and MPI's tags may have 15
//! bits. So every message has a header with its envelope. A short one's data follows that at once.
//! A long or synchronous one's is a second message, whose tag is a ticket in the header, and which
//! the receiver asks for when it has matched the first.

use core::ffi::c_int;
use core::ptr::null;
use std::collections::VecDeque;
use std::vec;
use std::vec::Vec;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use eshmem_cluster::{self as library, Handle};

use super::buffer::Buffer;
use super::request::{Envelope, Mode, Request};
use crate::chip::address::address_of;
use crate::chip::per_core::PerCore;
use crate::transport::job::{counted, worlds};

/// Any message that fits a core's SRAM is short, so a program that the chip's buffering keeps from
/// deadlock runs here too.
const SHORT_BYTES: usize = 32 << 10;
/// With this many transfers under way, a further send waits for its receive.
const MOST_BUFFERED: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    envelope: Envelope,
    length: c_int,
    /// The tag of the data, or 0 if that follows.
    ticket: c_int,
}

/// A message that has come: its header, its sender's number, and all its bytes.
struct Arrival(Header, c_int, Vec<u8>);

/// A send or a receive of the library's.
struct Transfer {
    handle: Handle,
    /// What it uses in place of the request's buffer, if anything.
    staged: Vec<u8>,
    /// What it completes, if anything.
    request: *const Request,
    is_receive: bool,
}

#[derive(Default)]
struct Engine {
    posted: VecDeque<*const Request>,
    unmatched: VecDeque<Arrival>,
    transfers: Vec<Transfer>,
    last_ticket: c_int,
}

static ENGINE: PerCore<Engine> = PerCore::new(Engine {
    posted: VecDeque::new(),
    unmatched: VecDeque::new(),
    transfers: Vec::new(),
    last_ticket: 0,
});

fn dense(bytes: &mut [u8]) -> Buffer {
    Buffer::dense(address_of(bytes.as_mut_ptr()), bytes.len())
}

impl Transfer {
    /// Whether it is complete, in which case it must not be tested again.
    fn test(&mut self) -> bool {
        // SAFETY: the handle is live, and a request and its buffer stay until they are complete.
        unsafe {
            let is_complete = library::test(self.handle) != 0;
            if let Some(request) = self.request.as_ref().filter(|_| is_complete) {
                if self.is_receive {
                    request.buffer.get().fill_from(&dense(&mut self.staged));
                }
                request.is_complete.set(true);
            }
            is_complete
        }
    }
}

impl Engine {
    fn watch(&mut self, mut transfer: Transfer) {
        if !transfer.test() {
            self.transfers.push(transfer);
        }
    }

    /// # Safety
    /// The request and its buffer, which may be read, stay until it is complete.
    unsafe fn send(&mut self, request: &Request, mode: Mode) {
        let (data, to) = (request.buffer.get(), request.peer.get().number() as c_int);
        let is_short = mode != Mode::Synchronous
            && data.bytes <= SHORT_BYTES
            && self.transfers.len() < MOST_BUFFERED;
        let (length, mut ticket) = (counted(data.bytes), 0);
        if !is_short {
            // SAFETY: an engine is used on the PE's thread.
            ticket = self.last_ticket % unsafe { library::greatest_tag() } + 1;
            self.last_ticket = ticket;
        }
        let header = Header { envelope: request.envelope.get(), length, ticket };
        let mut staged = bytes_of(&header).to_vec();
        staged.resize(size_of::<Header>() + if is_short { data.bytes } else { 0 }, 0);
        request.is_complete.set(is_short);
        // SAFETY: the data may be read, and each transfer keeps its staged bytes where they are.
        unsafe {
            dense(&mut staged[size_of::<Header>()..]).fill_from(&data);
            let bytes = counted(staged.len());
            let handle = library::start_send(worlds().headers, to, 0, staged.as_ptr(), bytes, 0);
            self.watch(Transfer { handle, staged, request: null(), is_receive: false });
            if !is_short {
                let mut staged = vec![0; if data.shape.is_null() { 0 } else { data.bytes }];
                dense(&mut staged).fill_from(&data);
                let from = if staged.is_empty() { data.address.pointer() } else { staged.as_ptr() };
                let handle = library::start_send(worlds().bodies, to, ticket, from, length, 1);
                self.watch(Transfer { handle, staged, request, is_receive: false });
            }
        }
    }

    /// # Safety
    /// The request and its buffer, which may be written, stay until it is complete.
    unsafe fn deliver(&mut self, request: &Request, Arrival(header, from, mut bytes): Arrival) {
        let (buffer, length) = (request.buffer.get(), header.length as usize);
        request.envelope.set(header.envelope);
        request.length.set(length);
        if header.ticket == 0 {
            // SAFETY: the buffer may be written.
            unsafe { buffer.fill_from(&dense(&mut bytes[size_of::<Header>()..])) };
            return request.is_complete.set(true);
        }
        let goes_straight = buffer.shape.is_null() && length <= buffer.bytes;
        let mut staged = vec![0; if goes_straight { 0 } else { length }];
        let to = if goes_straight { buffer.address.pointer() } else { staged.as_mut_ptr() };
        // SAFETY: `to` holds the whole message, and stays until the transfer is complete.
        let handle = unsafe {
            library::start_receive(worlds().bodies, from, header.ticket, to, header.length)
        };
        self.watch(Transfer { handle, staged, request, is_receive: true });
    }

    fn advance(&mut self) {
        while let Some(arrival) = next_arrival() {
            // SAFETY: a posted request and its buffer stay until it is complete.
            unsafe {
                let takes =
                    |&request: &*const Request| (*request).envelope.get().takes(arrival.0.envelope);
                match self.posted.iter().position(takes).and_then(|at| self.posted.remove(at)) {
                    // Its owner may be waiting, and a sender could keep this loop going.
                    Some(request) => {
                        self.deliver(&*request, arrival);
                        break;
                    }
                    None => self.unmatched.push_back(arrival),
                }
            }
        }
        self.transfers.retain_mut(|transfer| !transfer.test());
    }
}

fn next_arrival() -> Option<Arrival> {
    let (headers, mut from) = (worlds().headers, 0);
    // SAFETY: `bytes` is as long as the message, and is left alone until that has come.
    unsafe {
        let length = library::probe(headers, &mut from);
        let mut bytes = vec![0; usize::try_from(length).ok()?];
        let handle = library::start_receive(headers, from, 0, bytes.as_mut_ptr(), length);
        while library::test(handle) == 0 {}
        Some(Arrival(pod_read_unaligned(&bytes[..size_of::<Header>()]), from, bytes))
    }
}

impl Request {
    /// Starts it as a send.
    ///
    /// # Safety
    /// It is prepared. It and its buffer, which may be read, stay until it is complete.
    pub unsafe fn start_send(&self, mode: Mode) {
        // SAFETY: it and its buffer stay until it is complete.
        ENGINE.with(|engine| unsafe { engine.send(self, mode) });
    }

    /// Starts it as a receive.
    ///
    /// # Safety
    /// It is prepared. It and its buffer, which may be written, stay until it is complete.
    pub unsafe fn start_receive(&self) {
        self.is_complete.set(false);
        ENGINE.with(|engine| {
            let wanted = self.envelope.get();
            let found = engine.unmatched.iter().position(|came| wanted.takes(came.0.envelope));
            match found.and_then(|at| engine.unmatched.remove(at)) {
                // SAFETY: it and its buffer stay until it is complete.
                Some(arrival) => unsafe { engine.deliver(self, arrival) },
                None => engine.posted.push_back(self),
            }
        });
    }
}

/// Takes in what has come, and completes what it can.
pub fn advance() {
    ENGINE.with(Engine::advance);
}

/// The envelope and the length of the oldest unmatched message that `wanted` takes.
pub fn find(wanted: Envelope) -> Option<(Envelope, usize)> {
    ENGINE.with(|engine| {
        let mut headers = engine.unmatched.iter().map(|came| came.0);
        headers.find(|it| wanted.takes(it.envelope)).map(|it| (it.envelope, it.length as usize))
    })
}
