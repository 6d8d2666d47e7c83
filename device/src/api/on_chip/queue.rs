//! A PE's end of the queues that [`eshmem_contract::queue`] describes.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, offset_of};

use bytemuck::Pod;
use eshmem_contract::queue::{self, Header, TO_HOST, TO_MESH};

use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Address, DramAddress, LocalAddress, address_of};
use crate::chip::copy::copy;
use crate::transport::mesh::channel::copy_in;
use crate::transport::mesh::dram::confirm_dram;

module_role!(Dram, Internal);

/// Declares queues between the host and each PE: a [`ToMesh`] or a [`ToHost`], with the type of its
/// items and how many it holds.
///
/// `eshmem_host::queues!` reads the same text, so one file can declare them for both sides. The
/// items wait in shared DRAM, and a queue takes 32 bytes of SRAM.
///
/// ```
/// # #![no_std]
/// # #![no_main]
/// # use eshmem::prelude::*;
/// queues! {
///     static ROWS: ToMesh<[u32; 64], 4>;
///     static SUMS: ToHost<u32, 4>;
/// }
///
/// #[eshmem::main]
/// fn main() {
///     while let Some(row) = ROWS.receive() {
///         SUMS.send(&row.iter().sum());
///     }
/// }
/// ```
#[macro_export]
macro_rules! queues {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $kind:ident<$item:ty, $capacity:tt>;)*) => {$(
        $(#[$attribute])*
        #[used]
        #[unsafe(link_section = ".queues")]
        // SAFETY: the value becomes a static in that section.
        $visibility static $name: $crate::$kind<$item> = unsafe { $crate::$kind::new($capacity) };
    )*};
}

/// A queue of `T`s from the host to this PE, from [`queues!`].
#[repr(transparent)]
pub struct ToMesh<T: Pod>(RawQueue, PhantomData<fn() -> T>);

/// A queue of `T`s from this PE to the host, from [`queues!`].
#[repr(transparent)]
pub struct ToHost<T: Pod>(RawQueue, PhantomData<fn(T)>);

impl<T: Pod> ToMesh<T> {
    /// # Safety
    /// The result goes straight into a static in [`queue::SECTION`].
    #[doc(hidden)]
    pub const unsafe fn new(capacity: usize) -> Self {
        Self(RawQueue::new(TO_MESH, size_of::<T>(), capacity), PhantomData)
    }

    /// Waits for the next item. There is none once the host has closed the queue and it is empty.
    #[inline]
    pub fn receive(&self) -> Option<T> {
        #[repr(C, align(8))]
        struct Aligned<T>(MaybeUninit<T>);

        let mut item = Aligned(MaybeUninit::<T>::uninit());
        // SAFETY: the items are `T`s. If one has come, all of `item` is written.
        unsafe { self.0.receive(address_of(item.0.as_mut_ptr())).then(|| item.0.assume_init()) }
    }

    /// Like [`receive`](Self::receive), with no copy on the stack. It says whether an item came, and
    /// is fastest when `item` starts on an 8-byte boundary.
    #[inline]
    pub fn receive_into(&self, item: &mut T) -> bool {
        // SAFETY: the items are `T`s, and a `&mut` leads into SRAM.
        unsafe { self.0.receive(address_of(core::ptr::from_mut(item))) }
    }

    /// Whether [`receive`](Self::receive) would return without waiting for the host.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.0.can_receive()
    }
}

impl<T: Pod> ToHost<T> {
    /// # Safety
    /// The result goes straight into a static in [`queue::SECTION`].
    #[doc(hidden)]
    pub const unsafe fn new(capacity: usize) -> Self {
        Self(RawQueue::new(TO_HOST, size_of::<T>(), capacity), PhantomData)
    }

    /// Sends `item`, waiting while the queue is full. It is fastest when `item` starts on an 8-byte
    /// boundary. A host that has the item also sees all that this PE wrote to DRAM before.
    #[inline]
    pub fn send(&self, item: &T) {
        // SAFETY: the items are `T`s.
        unsafe { self.0.send(address_of(item)) }
    }

    /// Whether [`send`](Self::send) would return without waiting for the host.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.0.can_send()
    }
}

/// A queue in either direction, whose header has been filled in by the host.
#[repr(transparent)]
pub struct RawQueue(UnsafeCell<Header>);

// SAFETY: every access is an atomic one to a word, and a core runs one thread.
unsafe impl Sync for RawQueue {}

/// The address of a word of the header.
macro_rules! word {
    ($queue:ident.$field:ident) => {
        address_of($queue) + offset_of!(Header, $field)
    };
}

macro_rules! get {
    ($queue:ident.$field:ident) => {
        $queue.load(offset_of!(Header, $field))
    };
}

impl RawQueue {
    const fn new(direction: u16, item_size: usize, capacity: usize) -> Self {
        assert!(item_size > 0 && capacity > 0, "a queue needs room for an item of at least a byte");
        Self(UnsafeCell::new(Header {
            version: queue::VERSION,
            direction,
            item_size: item_size as u32,
            capacity: capacity as u32,
            ring: 0,
            host_count: 0,
            is_closed: 0,
            pe_count: 0,
            pe_offset: 0,
        }))
    }

    /// Whether the host has sent an item, or closed the queue.
    #[inline(always)]
    pub fn can_receive(&self) -> bool {
        access::ordering_point();
        get!(self.host_count) != get!(self.pe_count) || get!(self.is_closed) != 0
    }

    /// Whether there is room for an item.
    #[inline(always)]
    pub fn can_send(&self) -> bool {
        access::ordering_point();
        get!(self.pe_count).wrapping_sub(get!(self.host_count)) < get!(self.capacity)
    }

    /// Waits for an item, and says whether one came before the queue's end.
    ///
    /// # Safety
    /// It is a queue to the mesh, and there is room for an item at `to`, in SRAM.
    pub unsafe fn receive(&self, to: LocalAddress) -> bool {
        let count = get!(self.pe_count);
        // SAFETY: the address is that of a word.
        unsafe {
            poll(word!(self.host_count), |sent: u32| sent != count || get!(self.is_closed) != 0)
        };
        // The last item can have been counted between those two loads.
        if get!(self.host_count) == count {
            return false;
        }
        // SAFETY: the slot holds an item, of at least a byte, and `to` has room for it.
        unsafe { copy_in(to, self.slot(), get!(self.item_size) as usize) };
        self.advance();
        true
    }

    /// # Safety
    /// It is a queue to the host, and an item lies at `from`.
    pub unsafe fn send(&self, from: LocalAddress) {
        let (count, capacity) = (get!(self.pe_count), get!(self.capacity));
        // SAFETY: the first address is that of a word. Once the host has left the slot, it is this
        // PE's, and has room for the item.
        unsafe {
            poll(word!(self.host_count), |taken: u32| count.wrapping_sub(taken) < capacity);
            copy(self.slot(), from, get!(self.item_size) as usize);
        }
        confirm_dram();
        self.advance();
    }

    #[inline(always)]
    fn slot(&self) -> DramAddress {
        Address::new(get!(self.ring).wrapping_add(get!(self.pe_offset)) as usize)
    }

    /// Hands the slot to the host.
    fn advance(&self) {
        let stride = queue::stride(get!(self.item_size));
        let next = get!(self.pe_offset) + stride;
        let offset = if next == stride * get!(self.capacity) { 0 } else { next };
        // SAFETY: both addresses are those of words that only this PE writes.
        unsafe {
            access::store(word!(self.pe_offset), offset);
            store_last(word!(self.pe_count), get!(self.pe_count).wrapping_add(1));
        }
    }

    #[inline(always)]
    fn load(&self, offset: usize) -> u32 {
        // SAFETY: `get!` gives the offset of a word of the header.
        unsafe { access::load(address_of(self) + offset) }
    }
}
