//! What the host and the kernel agree on. Both compile this file.

use bytemuck::{Pod, Zeroable};

/// Fields of fixed width give it one layout on both sides.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    pub number: u32,
    pub samples: [u32; 63],
}

// Each PE has its own pair, with room for 4 items in each.
super::queues! {
    pub static BLOCKS: ToMesh<Block, 4>;
    pub static SUMS: ToHost<u32, 4>;
}
