//! The heaps.
//!
//! Two share the SRAM between the runtime's tables and the stack. The symmetric heap grows up from
//! the bottom, and the private heap down from the top. Neither keeps a record beside a block in
//! use, so blocks can fill whole banks. Inside them, an address is a plain number.
//!
//! With `--symmetric-dram`, both go on in the PE's share of DRAM.

mod agreement;
mod bounds;
mod dram;
#[cfg(symmetric_dram)]
mod either;
mod free_list;
mod out_of_memory;
mod placement;
mod private;
#[cfg(symmetric_dram)]
pub mod share;
mod symmetric;

pub use agreement::{Change, agree, type_tag};
pub use bounds::{free_bytes, take_private_bytes, top};
pub use dram::{allocate_dram, take_dram_share};
#[cfg(symmetric_dram)]
pub use either::{allocate, free, free_all, resize};
pub use free_list::LongFreeList;
pub use out_of_memory::OutOfMemory;
pub use placement::Placement;
pub use private::PRIVATE_HEAP;
#[cfg(not(symmetric_dram))]
pub use symmetric::{allocate, free, free_all, resize};

module_role!(Internal);
