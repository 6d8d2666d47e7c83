//! The SRAM between the runtime's tables and the stack.
//!
//! The symmetric heap grows up from the bottom, and the private heap down from the top. Neither
//! keeps a record beside a block in use, so blocks can fill whole banks.

mod agreement;
mod free_list;
mod handle;
mod private;
mod symmetric;

pub use agreement::{Request, agree, type_tag};
pub use free_list::LongFreeList;
pub use handle::{Local, Shared};
pub use private::{PRIVATE_HEAP, take_private_bytes};
pub use symmetric::{
    OutOfMemory, Placement, allocate as allocate_symmetric_bytes, start, top as symmetric_top,
};

module_role!(Internal);

/// Every block's address and size are multiples of this.
const GRAIN: usize = 8;
