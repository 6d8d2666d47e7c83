//! The state that grows with the PE count: a word for each PE, and then an [`Inbox`] for each.

use eshmem_contract::launch::PE_STATE_SIZE;

use super::fixed::fixed;
use crate::chip::address::{LocalAddress, address_of};

unsafe extern "C" {
    pub static mut __eshmem_pe_table: [usize; 0];
}

/// What one other PE writes into this one. An array of them follows the table.
#[repr(C)]
pub struct Inbox {
    /// See `algorithm::collective::rendezvous`.
    pub offer: u32,
    /// See [`route`](super::route).
    pub token: u8,
    /// See `algorithm::collective::rendezvous`.
    pub delivered: u8,
    /// See `algorithm::collective::rendezvous`.
    pub share: u16,
}

const _: () = assert!(size_of::<usize>() + size_of::<Inbox>() == PE_STATE_SIZE as usize);

#[inline(always)]
pub fn table() -> LocalAddress {
    address_of(&raw const __eshmem_pe_table)
}

/// The local address of the [`Inbox`] that PE number `writer` writes.
#[inline(always)]
pub fn inbox(writer: usize) -> LocalAddress {
    fixed().first_inbox + writer * size_of::<Inbox>()
}

/// The local address of the [`Inbox`] that this PE writes in every other.
#[inline(always)]
pub fn own_inbox() -> LocalAddress {
    fixed().own_inbox
}

/// The state for each PE. The host finds the start of the heap by it.
pub const BYTES_PER_PE: usize = size_of::<usize>() + size_of::<Inbox>();
