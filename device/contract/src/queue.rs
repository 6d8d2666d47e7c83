//! Queues between the host and one PE.
//!
//! The items lie in a ring in shared DRAM, which both sides reach quickly. The [`Header`] lies in
//! the PE's SRAM, so that a PE that waits keeps off the link. Each side counts the items that it has
//! sent or received, and only it writes its count. So a write that lands twice does no harm.
//!
//! A word in SRAM says nothing of data in DRAM. So the sender counts an item only once it knows that
//! the item has landed, and the receiver only once it has read all of it.

/// The section of SRAM that holds nothing but headers. Each has a symbol, which names its queue.
pub const SECTION: &str = ".queues";

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u16 = 1;

/// A [`Header::direction`]: the host sends.
pub const TO_MESH: u16 = 1;
/// A [`Header::direction`]: the PE sends.
pub const TO_HOST: u16 = 2;

/// One PE's end of a queue, in little-endian numbers. The ELF file gives the first four, and the
/// rest start as zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// [`VERSION`].
    pub version: u16,
    /// [`TO_MESH`] or [`TO_HOST`].
    pub direction: u16,
    /// The bytes in an item.
    pub item_size: u32,
    /// The items that the ring holds.
    pub capacity: u32,
    /// The ring's address, which the host writes before any PE starts.
    pub ring: u32,
    /// The host's count. It wraps around.
    pub host_count: u32,
    /// Not zero once the host will send no more.
    pub is_closed: u32,
    /// The PE's count.
    pub pe_count: u32,
    /// The PE's own: where in the ring its next item lies, in bytes.
    pub pe_offset: u32,
}

/// The bytes from one item in a ring to the next. Doublewords cross the link fastest.
pub const fn stride(item_size: u32) -> u32 {
    item_size.next_multiple_of(8)
}
