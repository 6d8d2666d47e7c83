//! The heaps.
//!
//! Two share the SRAM between the runtime's tables and the stack. The symmetric heap grows up from
//! the bottom, and the private heap down from the top. Neither keeps a record beside a block in
//! use, so blocks can fill whole banks. Inside them, an address is a plain number.

mod agreement;
mod bounds;
mod dram;
mod free_list;
mod out_of_memory;
mod placement;
mod private;
mod symmetric;

pub use agreement::{Change, agree, type_tag};
pub use bounds::{free_bytes, start, take_private_bytes, top};
pub use dram::{allocate_dram, take_dram_share};
pub use free_list::LongFreeList;
pub use out_of_memory::OutOfMemory;
pub use placement::Placement;
pub use private::PRIVATE_HEAP;
pub use symmetric::{allocate, free, free_all, resize};

module_role!(Internal);
