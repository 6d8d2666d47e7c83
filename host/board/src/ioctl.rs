//! The current driver's requests. Its structures are packed, and these have no padding either.

#![allow(missing_docs)]

use bytemuck::{Pod, Zeroable};

pub const RESET: u32 = request(0, 0);
pub const ELINK_PROBE: u32 = request(1, size_of::<LinkInfo>());
pub const GET_MAPPINGS: u32 = request(3, size_of::<Mappings>());
pub const MAILBOX_COUNT: u32 = request(5, 0);

/// [`LinkInfo::connection`] when a chip is at the other end.
pub const CONNECTED_TO_ARRAY: u64 = 2;
/// [`ArrayInfo::chip_type`] of the 16-core Epiphany-III.
pub const E16G301: u64 = 1;

const SIZE_SHIFT: u32 = 16;

/// Linux's number for a request that fills `size` bytes.
const fn request(number: u32, size: usize) -> u32 {
    const FILLS_ARGUMENT: u32 = 2 << 30;
    let argument = if size == 0 { 0 } else { FILLS_ARGUMENT | (size as u32) << SIZE_SHIFT };
    argument | (b'E' as u32) << 8 | number
}

/// How many bytes the kernel may write for `request`.
pub const fn argument_size(request: u32) -> usize {
    (request >> SIZE_SHIFT & 0x3FFF) as usize
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LinkInfo {
    pub device: u64,
    pub version: u32,
    pub padding: u32,
    pub connection: u64,
    pub array: ArrayInfo,
}

/// A rectangle of chips.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ArrayInfo {
    pub first_core: u64,
    pub chip_type: u64,
    pub chip_rows: u64,
    pub chip_columns: u64,
    pub parent_side: u64,
    pub mesh_device: u64,
    pub connections: [[u64; 2]; 4],
}

/// The host's memory that the cores can reach.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Mappings {
    pub count: u64,
    pub regions: [Region; 256],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Region {
    pub mesh_address: u64,
    pub size: u64,
}
